scenario: 1
about: Each index has its own retries, which its pods count. A failed pod keeps its finalizer until it is replaced.
jobs:
  work: {completionMode: Indexed, completions: 3, parallelism: 3, backoffLimitPerIndex: 1}
pods:
  - {index: 1, do: fail after 3s}
  - {index: 2, attempt: 1, do: fail after 3s}
steps:
  - expect: {pod index=1: {created: 1, status: {phase: Failed}, tracked: true}, job: {status: {failed: 0, failedIndexes: ""}}}
    holds: 3s
expect:
  job:
    conditions: {Failed: FailedIndexes}
    status: {completedIndexes: "0,2", failedIndexes: "1", failed: 3}
    events: {FailedIndexes: true}
  pod attempt=1: {metadata: {annotations: {batch.kubernetes.io/job-index-failure-count: "0"}}}
  pod attempt=2: {metadata: {annotations: {batch.kubernetes.io/job-index-failure-count: "1"}}, createdAt: 13s..14s}
