scenario: 1
about: An ignored failure raises the ignored count and not the index's failures.
jobs:
  work:
    completionMode: Indexed
    completions: 1
    backoffLimitPerIndex: 0
    podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [3]}}]}
pods:
  - {attempt: 1, do: exit 3}
expect:
  job: {conditions: {Complete: true}, status: {failed: 0}}
  pod attempt=2:
    metadata:
      annotations: {batch.kubernetes.io/job-index-failure-count: "0", batch.kubernetes.io/job-index-ignored-failure-count: "1"}
