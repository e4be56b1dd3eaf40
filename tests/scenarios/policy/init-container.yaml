scenario: 1
about: Exit code rules see init containers.
jobs:
  work:
    template: {spec: {initContainers: [{name: prepare}]}}
    podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [5]}}]}
pods:
  - {container: init, do: exit 5}
expect:
  job: {conditions: {Failed: PodFailurePolicy}, status: {failed: 1}}
