scenario: 1
about: Under TerminatingOrFailed a change to terminating, and to nothing else, is written.
jobs:
  work: {completions: 2, parallelism: 2, podReplacementPolicy: TerminatingOrFailed}
pods:
  - do: run forever, stop after 8s
steps:
  - when: {job: {status: {ready: 2}}}
    suspend: job
    expect: {job: {status: {terminating: 2, active: 0, ready: 0}, conditions: {Suspended: true}}}
expect:
  job: {status: {terminating: 0, active: 0, ready: 0, failed: 0}}
