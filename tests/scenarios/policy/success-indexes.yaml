scenario: 1
about: When the listed indexes have succeeded, the other pods are deleted uncounted and the Job completes.
jobs:
  work:
    completionMode: Indexed
    completions: 4
    parallelism: 4
    podReplacementPolicy: Failed
    successPolicy: {rules: [{succeededCount: 4}, {succeededIndexes: "0,2"}]}
pods:
  - {index: "0,2", do: succeed after 4s}
  - do: run forever, stop after 6s
steps:
  - expect: {job: {conditions: {SuccessCriteriaMet: SuccessPolicy, Complete: false}, status: {terminating: 2}}}
expect:
  job: {conditions: {Complete: {reason: SuccessPolicy, message: "*1*"}}, status: {succeeded: 2, failed: 0}}
  pod: {created: 4, left: 2}
