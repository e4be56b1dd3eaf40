scenario: 1
about: A Job that was started by hand blocks Forbid, and is replaced under Replace.
runs: jobwright
start: 2025-06-15T00:00:00Z
cronJobs:
  forbid: {schedule: "@yearly", concurrencyPolicy: Forbid, options: {manual-runs-block: true}}
  replace: {schedule: "@yearly", concurrencyPolicy: Replace, options: {manual-runs-block: true}}
pods:
  - do: run forever
steps:
  - trigger: cronjob
  - when: {job: {status: {ready: 1}}}
    editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
expect:
  cronjob/forbid: {events: {JobAlreadyActive: "*forbid-manual-1*"}}
  job/forbid: {created: 1}
  job/replace: {created: 2, left: 1}
  job/replace run=2: {status: {ready: 1}}
  pod: {left: 2}
