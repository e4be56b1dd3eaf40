scenario: 1
about: A Job fails three times, waits 10, 20 and 40 seconds, and then succeeds.
for: 3m
pods:
  - {attempt: 1-2, do: exit 1 after 5s}
  - {attempt: 3, do: oom after 5s}
  - do: succeed after 30s
expect:
  job/import: {conditions: {Complete: true}, status: {failed: 3, succeeded: 1}}
  pod attempt=4: {createdAt: 85s..86s}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: import
spec:
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: import, image: example.com/import:1}
