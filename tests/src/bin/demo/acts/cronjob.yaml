scenario: 1
cronJobs:
  tick: {schedule: "@every 2s"}
steps:
  - {when: {job: {created: ">= 1"}}, suspend: cronjob}
for: 4s
expect:
  cronjob: {status: {lastSuccessfulTime: "*"}}
