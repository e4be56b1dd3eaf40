# Two pods were deleted and replaced. They have gone, but status.terminating still counts them.
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: lab, uid: train-uid, creationTimestamp: "2025-03-01T03:30:00Z"}
spec: {completions: 2, parallelism: 2, backoffLimit: 6, podReplacementPolicy: TerminatingOrFailed}
status: {startTime: "2025-03-01T03:30:00Z", active: 2, ready: 2, failed: 2, terminating: 2}
---
apiVersion: v1
kind: PodList
items:
- metadata:
    name: train-b4n9d
    namespace: lab
    creationTimestamp: "2025-03-01T03:50:20Z"
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: train-uid, controller: true}]
  spec: {nodeName: gpu-1}
  status:
    phase: Running
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-03-01T03:50:25Z"}]
- metadata:
    name: train-q8w5z
    namespace: lab
    creationTimestamp: "2025-03-01T03:50:20Z"
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: train-uid, controller: true}]
  spec: {nodeName: gpu-2}
  status:
    phase: Running
    conditions: [{type: Ready, status: "True", lastTransitionTime: "2025-03-01T03:50:26Z"}]
