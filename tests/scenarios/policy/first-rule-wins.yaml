scenario: 1
about: The first matching rule applies. A rule for another container does not match.
jobs:
  work:
    template: {spec: {initContainers: [{name: prepare}]}}
    podFailurePolicy:
      rules:
        - {action: FailJob, onExitCodes: {containerName: prepare, operator: NotIn, values: [9]}}
        - {action: Count, onExitCodes: {operator: In, values: [2]}}
        - {action: FailJob, onExitCodes: {operator: In, values: [2]}}
pods:
  - {attempt: 1, do: exit 2}
expect:
  job: {conditions: {Complete: true}, status: {failed: 1}}
