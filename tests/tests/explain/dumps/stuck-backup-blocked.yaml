# The Job is bound to fail, but its pod is on a node that has stopped reporting, so it holds Forbid.
apiVersion: v1
kind: List
items:
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: backup, namespace: shop, uid: backup-uid, creationTimestamp: "2025-01-10T09:12:00Z"}
  spec:
    schedule: "*/5 * * * *"
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 200
    successfulJobsHistoryLimit: 1
    failedJobsHistoryLimit: 1
    jobTemplate:
      spec: {backoffLimit: 0, activeDeadlineSeconds: 240}
  status:
    active: [{name: backup-29013300, uid: backup-29013300-uid}]
    lastScheduleTime: "2025-03-01T03:00:00Z"
    lastSuccessfulTime: "2025-03-01T02:55:41Z"
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backup-29013295
    namespace: shop
    uid: backup-29013295-uid
    creationTimestamp: "2025-03-01T02:55:00Z"
    ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, uid: backup-uid, controller: true}]
  spec: {completions: 1, backoffLimit: 0, activeDeadlineSeconds: 240}
  status:
    startTime: "2025-03-01T02:55:00Z"
    succeeded: 1
    conditions: [{type: Complete, status: "True", lastTransitionTime: "2025-03-01T02:55:41Z"}]
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backup-29013300
    namespace: shop
    uid: backup-29013300-uid
    creationTimestamp: "2025-03-01T03:00:00Z"
    annotations: {batch.kubernetes.io/cronjob-scheduled-timestamp: "2025-03-01T03:00:00Z"}
    ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, uid: backup-uid, controller: true}]
  spec: {completions: 1, backoffLimit: 0, activeDeadlineSeconds: 240}
  status:
    startTime: "2025-03-01T03:00:00Z"
    failed: 1
    ready: 0
    terminating: 1
    conditions:
    - {type: FailureTarget, status: "True", reason: DeadlineExceeded, lastTransitionTime: "2025-03-01T03:04:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: backup-29013300-x7k2p
    namespace: shop
    uid: backup-29013300-x7k2p-uid
    creationTimestamp: "2025-03-01T03:00:00Z"
    deletionTimestamp: "2025-03-01T03:04:30Z"
    deletionGracePeriodSeconds: 30
    ownerReferences:
    - {apiVersion: batch/v1, kind: Job, name: backup-29013300, uid: backup-29013300-uid, controller: true}
  spec:
    nodeName: worker-3
    restartPolicy: Never
    initContainers: [{name: proxy, image: "proxy:2", restartPolicy: Always}]
    containers: [{name: dump, image: "dump:7"}]
  status:
    phase: Pending
    startTime: "2025-03-01T03:00:01Z"
    initContainerStatuses:
    - {name: proxy, started: false, state: {running: {startedAt: "2025-03-01T03:00:03Z"}}}
    containerStatuses:
    - {name: dump, started: false, state: {waiting: {reason: PodInitializing}}}
- apiVersion: v1
  kind: Node
  metadata: {name: worker-3}
  status:
    conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, lastTransitionTime: "2025-03-01T03:01:10Z"}]
- apiVersion: v1
  kind: Event
  metadata: {name: backup.1, namespace: shop, creationTimestamp: "2025-03-01T03:05:00Z"}
  involvedObject: {kind: CronJob, namespace: shop, name: backup, uid: backup-uid}
  type: Normal
  reason: JobAlreadyActive
  message: Not starting job because prior execution is running and concurrency policy is Forbid
  count: 16
  firstTimestamp: "2025-03-01T03:05:00Z"
  lastTimestamp: "2025-03-01T04:20:00Z"
