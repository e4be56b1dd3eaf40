scenario: 1
about: Under Forbid the oldest missed slot runs first, and alone.
runs: jobwright
mode: replace
compare: [pods]
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly:
    schedule: "@yearly"
    suspend: true
    concurrencyPolicy: Forbid
    options: {catch-up: 3}
    jobTemplate: {spec: {managedBy: jobwright.dev/controller}}
pods:
  - do: run forever
steps:
  - when: {cronjob: {records: {state: {paused: true}}}}
    editStatus: {cronjob: {lastScheduleTime: $(now-2000d)}}
  # The controller must see that past before it sees stock's Job, as it would have in all those years.
  - after: 3s
    resume: cronjob
  - expect: {pod: {created: 1}}
    holds: 5s
expect:
  pod: {created: 1}
  cronjob: {records: {runs: {slots: [{outcome: started}, {outcome: waiting, why: Forbid}]}}}
