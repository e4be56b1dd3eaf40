scenario: 1
about: While one pod's replacement waits, the others are still counted as active and ready.
jobs:
  work: {completions: 3, parallelism: 3}
pods:
  - {attempt: 1, do: fail after 4s}
  - do: run forever
steps:
  - only: jobwright
    expect: {job: {status: {failed: 1, active: 2, ready: 2}}}
expect:
  job: {status: {failed: 1, active: 3, ready: 3}}
