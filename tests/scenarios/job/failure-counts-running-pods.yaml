scenario: 1
about: When a Job fails, its running pods are deleted and count as failed.
jobs:
  work: {completions: 3, parallelism: 3, backoffLimit: 0, podReplacementPolicy: Failed}
pods:
  - {attempt: 1, do: exit 1 after 4s}
  - do: run forever
expect:
  job: {conditions: {Failed: BackoffLimitExceeded}, status: {failed: 3, terminating: 0}}
  pod: {created: 3, left: 1}
