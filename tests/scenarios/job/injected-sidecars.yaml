scenario: 1
about: An injected native sidecar ends with its pod.
inject: {initContainers: [{name: mesh, restartPolicy: Always}]}
jobs:
  work: {completions: 2}
expect:
  job: {conditions: {Complete: true}}
  pod: {created: 2, status: {initContainerStatuses: [{name: mesh}]}}
