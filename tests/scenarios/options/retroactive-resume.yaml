scenario: 1
about: With retroactive off, resuming does not run the slot that was missed.
runs: jobwright
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "@yearly", suspend: true, options: {retroactive: false}}
steps:
  - when: {cronjob: {records: {state: {paused: true}}}}
    editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
  - resume: cronjob
expect:
  cronjob: {records: {state: {resumed: "*"}}}
  job: {created: 0}
