scenario: 1
about: >-
  A backup's sidecar never starts. Each Job fails at its deadline, the reason goes on record, the pod stays, and the
  next run starts on time.
for: 20m
pods:
  - {run: 1-2, do: sidecar never starts}
  - do: succeed after 90s
expect:
  job/backup: {created: 4}
  job/backup run=2:
    conditions: {Failed: DeadlineExceeded}
    records:
      failures:
        pods: [{containers: {$contains: [{name: proxy, state: {waiting: {reason: CreateContainerConfigError}}}]}}]
  pod/backup run=2: {left: 1}
  job/backup run=3: {conditions: {Complete: true}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 200
  jobTemplate:
    spec:
      managedBy: jobwright.dev/controller
      backoffLimit: 0
      activeDeadlineSeconds: 240
      template:
        spec:
          activeDeadlineSeconds: 240
          restartPolicy: Never
          initContainers:
            - {name: proxy, image: example.com/sql-proxy:2, restartPolicy: Always}
          containers:
            - {name: backup, image: example.com/backup:1}
