scenario: 1
about: The default limit allows seven tries.
runs: simulator
jobs: {work: {}}
pods:
  - do: fail
expect:
  job: {conditions: {Failed: BackoffLimitExceeded}, status: {failed: 7}}
