scenario: 1
about: A pod that its own deadline ends is counted and retried, since no exit code rule matches its clean exit.
jobs:
  work:
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}]}
    template: {spec: {activeDeadlineSeconds: 3}}
pods:
  - {attempt: 1, do: "run forever, stop with 0"}
expect:
  job: {conditions: {Complete: true}, status: {failed: 1, succeeded: 1}}
