scenario: 1
about: Under the policy Failed a terminating pod keeps its place and its finalizer, and may yet succeed.
jobs:
  work: {podReplacementPolicy: Failed}
pods:
  - do: run forever, stop with 0 after 16s
steps:
  - when: {job: {status: {ready: 1}}}
    delete: pod
    expect: {job: {status: {terminating: 1, failed: 0, active: 0}}, pod: {created: 1, tracked: true}}
    holds: 5s
expect:
  job: {conditions: {Complete: true}, status: {succeeded: 1, failed: 0}}
  pod: {created: 1, left: 0}
