scenario: 1
about: A Job that was started by hand draws a warning, and does not block Forbid.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly", concurrencyPolicy: Forbid}
pods:
  - do: run forever
steps:
  - {trigger: cronjob, expect: {cronjob: {events: {UnexpectedJob: true}}}}
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
expect:
  job: {created: 2, status: {ready: 1}}
  cronjob: {status: {active: [{name: $(name job run=2)}]}}
