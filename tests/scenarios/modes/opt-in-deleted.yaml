scenario: 1
about: Stock leaves the pods of a Job that opted in alone, so Jobwright frees them when the Job goes.
runs: beside-stock
mode: opt-in
jobs:
  ours: {managedBy: jobwright.dev/controller}
pods:
  - do: run forever
steps:
  - {when: {job: {status: {ready: 1}}}, delete: job, propagation: Foreground}
expect:
  job: {left: 0}
  pod: {created: 1, left: 0}
