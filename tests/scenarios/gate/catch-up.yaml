scenario: 1
about: The latest missed slots all run, though their Jobs expire at once.
runs: jobwright
mode: replace
compare: [pods]
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly:
    schedule: "@yearly"
    suspend: true
    options: {catch-up: 3}
    jobTemplate: {spec: {managedBy: jobwright.dev/controller, ttlSecondsAfterFinished: 0}}
steps:
  - when: {cronjob: {records: {state: {paused: true}}}}
    editStatus: {cronjob: {lastScheduleTime: $(now-2000d)}}
  # The controller must see that past before it sees stock's Job, as it would have in all those years.
  - after: 3s
    resume: cronjob
  - when: {job: {created: 3, left: 0}}
    expect: {job: {created: 3}}
    holds: 3s
expect:
  pod: {created: 3}
  cronjob: {records: {runs: {slots: [{outcome: succeeded}, {outcome: succeeded}, {outcome: succeeded}]}}}
