scenario: 1
about: If the write after a Job's creation is lost, the status is repaired and the slot is not run twice.
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly", concurrencyPolicy: Forbid}
pods:
  - do: run forever
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
  - when: {cronjob: {status: {active: {$length: 1}}}}
    editStatus: {cronjob: {lastScheduleTime: $(now-400d), active: null}}
  - after: 5s
expect:
  job: {created: 1, status: {ready: 1}}
  cronjob: {status: {active: [{uid: $(uid job)}], lastScheduleTime: "*-01-01T00:00:00Z"}}
stock:
  differs: Stock fails to read the Job that exists already, so it stays unlisted and no longer blocks Forbid.
  expect:
    job: {created: 1}
    cronjob: {status: {active: []}}
