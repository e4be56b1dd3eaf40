scenario: 1
about: An active Job that is deleted by hand leaves the list, and its slot is not run again.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly", concurrencyPolicy: Forbid}
pods:
  - do: run forever
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
  - {when: {job: {status: {ready: 1}}, cronjob: {status: {active: {$length: 1}}}}, delete: job}
expect:
  cronjob: {status: {active: []}, events: {MissingJob: true}}
  job: {created: 1}
  pod: {left: 0}
