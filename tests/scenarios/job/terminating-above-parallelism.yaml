scenario: 1
about: More pods can be terminating than the parallelism allows to run.
jobs:
  work: {completions: 4, parallelism: 4, podReplacementPolicy: Failed}
pods:
  - do: run forever, stop after 8s
steps:
  - when: {job: {status: {ready: 4}}}
    jobs: {work: {parallelism: 1}}
    expect: {job: {status: {terminating: 3, active: 1}}}
expect:
  job: {status: {terminating: 0, active: 1, failed: 0}}
  pod: {created: 4}
