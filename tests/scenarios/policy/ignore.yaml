scenario: 1
about: An ignored failure is not counted, and its pod is replaced after the usual delay.
jobs:
  work: {backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: NotIn, values: [1]}}]}}
pods:
  - {attempt: 1, do: oom}
expect:
  job: {conditions: {Complete: true}, status: {failed: 0}}
  pod: {created: 2, tracked: false}
  pod attempt=2: {createdAt: 11s..12s}
