scenario: 1
about: Too many failed indexes end the Job, and its running pods.
jobs:
  work: {completionMode: Indexed, completions: 3, parallelism: 3, backoffLimitPerIndex: 0, maxFailedIndexes: 1}
pods:
  - {index: 0-1, do: fail after 4s}
  - do: run forever
expect:
  job: {conditions: {Failed: MaxFailedIndexesExceeded}, status: {failedIndexes: "0,1*", failed: 3}}
