scenario: 1
about: The pod garbage collector takes a failed pod with its node. Its exit code, its node and its log remain.
runs: jobwright
jobs:
  migrate: {backoffLimit: 0, options: {keep-logs: 2}, template: {spec: {initContainers: [{name: schema}]}}}
pods:
  - {container: init, do: exit 3, logs: "cut off\nconnecting\nmigration failed"}
steps:
  - {when: {job: {conditions: {Failed: true}}}, removeNode: pod}
expect:
  pod: {left: 0}
  job:
    logs: "connecting\nmigration failed\n"
    records:
      failures:
        pods:
          - node: "*node-1"
            gone: {nodeGone: true}
            containers: {$contains: [{name: schema, role: init, state: {terminated: {exitCode: 3}}}]}
