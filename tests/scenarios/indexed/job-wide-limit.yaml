scenario: 1
about: An explicit backoff limit still applies beside the limit for each index.
jobs:
  work: {completionMode: Indexed, completions: 2, parallelism: 1, backoffLimitPerIndex: 0, backoffLimit: 0}
pods:
  - do: fail
expect:
  job: {conditions: {Failed: BackoffLimitExceeded}, status: {failed: 1}}
