scenario: 1
about: A delayed run keeps its slot's name and time.
runs: jobwright
cronJobs:
  spread: {schedule: "* * * * *", startingDeadlineSeconds: 30, options: {jitter: 10s}}
steps:
  - {when: {job: {created: 1}}, suspend: cronjob}
expect:
  job: {slots: ["*:00Z"], conditions: {Complete: true}}
  cronjob: {status: {lastScheduleTime: "*:00Z", active: []}, events: {MissSchedule: false}}
