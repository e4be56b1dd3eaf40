scenario: 1
about: A pod that is never scheduled uses up the deadline.
jobs:
  work: {activeDeadlineSeconds: 5}
pods:
  - do: never schedule
expect:
  job: {conditions: {Failed: DeadlineExceeded}, status: {failed: 1}}
  pod: {created: 1, left: 0}
