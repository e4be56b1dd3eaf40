scenario: 1
about: A Job fails once its failures exceed the limit. The delay between tries doubles.
jobs:
  work: {backoffLimit: 2}
pods:
  - do: exit 1
expect:
  job:
    conditions: {FailureTarget: BackoffLimitExceeded, Failed: BackoffLimitExceeded}
    status: {failed: 3, completionTime: null}
    events: {BackoffLimitExceeded: 1}
  pod: {created: 3, left: 3, tracked: false}
  pod attempt=2: {createdAt: 11s..12s}
  pod attempt=3: {createdAt: 32s..33s}
