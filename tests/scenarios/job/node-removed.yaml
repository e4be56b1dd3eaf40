scenario: 1
about: A pod that goes with its node is counted. With no retries left it is not run again, unless a rule ignores it.
jobs:
  strict: {backoffLimit: 0}
  lenient: {backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}
pods:
  - {attempt: 1, do: run forever}
steps:
  - {when: {job: {status: {ready: 1}}}, removeNode: pod}
expect:
  job/strict: {conditions: {Failed: BackoffLimitExceeded}, status: {failed: 1}}
  job/lenient: {conditions: {Complete: true}, status: {failed: 0}}
  pod: {created: 3, left: 1}
