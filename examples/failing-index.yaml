scenario: 1
about: Index 2 fails on every try. It has its own retry limit, so the other indexes finish before the Job fails.
for: 2m
pods:
  - {index: 2, do: exit 1 after 10s}
  - do: succeed after 25s
expect:
  job/render:
    conditions: {Failed: FailedIndexes}
    status: {completedIndexes: "0,1,3-5", failedIndexes: "2", failed: 3}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: render
spec:
  completionMode: Indexed
  completions: 6
  parallelism: 3
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: render, image: example.com/render:1}
