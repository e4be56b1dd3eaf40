scenario: 1
about: Missed slots run oldest first, up to the count, and one at a time under Forbid.
runs: jobwright
start: 2025-06-15T00:00:00Z
cronJobs:
  yearly: {schedule: "1-5 0 1 1 *", concurrencyPolicy: Forbid, options: {catch-up: 3}}
pods:
  - do: succeed after 3s
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
  - expect: {cronjob: {status: {active: {$length: "<= 1"}}}}
    holds: 8s
expect:
  job: {slots: ["*T00:03:00Z", "*T00:04:00Z", "*T00:05:00Z"], conditions: {Complete: true}}
  cronjob: {status: {active: []}}
