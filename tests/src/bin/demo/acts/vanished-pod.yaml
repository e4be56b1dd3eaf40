scenario: 1
jobs:
  migrate: {backoffLimit: 0, options: {keep-logs: 100}, template: {spec: {initContainers: [{name: schema}]}}}
pods:
  - container: init
    do: exit 3
    logs: |
      connecting to db:5432
      migration 0042 failed: relation "accounts" already exists
steps:
  - {when: {job: {conditions: {Failed: true}}}, removeNode: pod}
expect:
  job: {records: {failures: {pods: [{gone: {nodeGone: true}}]}}}
