scenario: 1
about: >-
  On 9 March New York has no 02:30, so Kubernetes would skip that night's run. With dst: once it runs at 03:30. Take
  the annotation away to see the gap.
start: 2025-03-08T00:00:00Z
for: 3d
pods:
  - do: succeed after 40m
expect:
  job/nightly:
    slots: ["2025-03-08T02:30:00-05:00", "2025-03-09T03:30:00-04:00", "2025-03-10T02:30:00-04:00"]
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  annotations:
    jobwright.dev/dst: once
spec:
  schedule: "30 2 * * *"
  timeZone: America/New_York
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: invoice, image: example.com/invoice:1}
