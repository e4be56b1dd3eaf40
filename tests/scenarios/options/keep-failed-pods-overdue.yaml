scenario: 1
about: A pod that has not stopped two minutes after its grace period is deleted after all.
runs: simulator
jobs:
  work: {activeDeadlineSeconds: 10, options: {keep-failed-pods: true}}
pods:
  - do: run forever, never stop
steps:
  - expect: {pod: {metadata: {deletionTimestamp: "*"}}}
    between: 160s..161s
