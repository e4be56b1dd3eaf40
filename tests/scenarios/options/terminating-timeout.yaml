scenario: 1
about: A pod that outstays its grace period is recorded, counted as failed, removed and replaced.
runs: jobwright
jobs:
  work:
    podReplacementPolicy: Failed
    options: {terminating-timeout: 4s, retry-delay: 1s..1s}
    template: {spec: {terminationGracePeriodSeconds: 2}}
pods:
  - {attempt: 1, do: "run forever, never stop"}
steps:
  - when: {job: {status: {ready: 1}}}
    delete: pod
    expect: {pod attempt=1: {left: 0}}
    between: 6s..6s
expect:
  job: {conditions: {Complete: true}, status: {failed: 1}, records: {failures: {pods: [{name: $(name pod attempt=1)}]}}}
