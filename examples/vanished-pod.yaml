scenario: 1
about: >-
  An init container fails. Later the autoscaler removes the node, and the pod goes with it. The exit code, the node and
  the log are still there.
for: 5m
pods:
  - container: init
    do: exit 3 after 8s
    logs: |
      connecting to db:5432
      migration 0042 failed: relation "accounts" already exists
steps:
  - {at: 2m, removeNode: pod}
expect:
  pod: {left: 0}
  job/migrate:
    conditions: {Failed: BackoffLimitExceeded}
    logs: "*migration 0042 failed*"
    records:
      failures:
        pods:
          - node: "*"
            gone: {nodeGone: true}
            containers: {$contains: [{name: schema, state: {terminated: {exitCode: 3}}}]}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    jobwright.dev/keep-logs: "100"
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      initContainers:
        - {name: schema, image: example.com/schema:1}
      containers:
        - {name: migrate, image: example.com/migrate:1}
