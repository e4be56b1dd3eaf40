scenario: 1
about: >-
  A backup's pod will not die, so its Job cannot finish and holds Forbid. The lost run is recorded with the blocker's
  name, and terminating-timeout ends the block. Take that annotation away, and every later run is lost.
for: 30m
pods:
  - {run: 1, do: sidecar never starts}
  - {run: 1, container: proxy, do: never stop}
  - do: succeed after 90s
expect:
  cronjob/backup:
    events: {MissSchedule: "*backup-*"}
    records: {runs: {slots: {$contains: [{outcome: skipped, why: Forbid, blocker: "backup-*"}]}}}
  job/backup run=2: {conditions: {Complete: true}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
  annotations:
    jobwright.dev/terminating-timeout: 5m
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 200
  jobTemplate:
    spec:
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
