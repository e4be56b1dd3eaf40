scenario: 1
about: Under Allow, runs overlap.
cronJobs:
  often: {schedule: "* * * * *", suspend: true}
pods:
  - do: run forever
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-61s)}}
  - resume: cronjob
  - {when: {cronjob: {status: {active: {$length: 2}}}}, suspend: cronjob}
expect:
  job: {created: 2, status: {ready: 1}}
