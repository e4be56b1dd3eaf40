scenario: 1
about: FailIndex ends one index without retries, and lets the others finish.
jobs:
  work:
    completionMode: Indexed
    completions: 3
    parallelism: 3
    backoffLimitPerIndex: 5
    podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: In, values: [42]}}]}
pods:
  - {index: 1, do: exit 42}
expect:
  job: {conditions: {Failed: FailedIndexes}, status: {completedIndexes: "0,2", failedIndexes: "1", failed: 1}}
  pod: {created: 3}
