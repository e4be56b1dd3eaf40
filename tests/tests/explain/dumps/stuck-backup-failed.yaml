# Kubernetes 1.28, which has no interim conditions. The Job failed at its deadline and only looks alive.
# Its pod was deleted then, and its events have expired.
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
  status: {lastScheduleTime: "2025-03-01T04:20:00Z", lastSuccessfulTime: "2025-03-01T04:20:41Z"}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backup-29013300
    namespace: shop
    uid: backup-29013300-uid
    creationTimestamp: "2025-03-01T03:00:00Z"
    ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, uid: backup-uid, controller: true}]
  spec:
    completions: 1
    backoffLimit: 0
    activeDeadlineSeconds: 240
    template:
      spec:
        restartPolicy: Never
        activeDeadlineSeconds: 240
        initContainers: [{name: proxy, image: "proxy:2", restartPolicy: Always}]
        containers: [{name: dump, image: "dump:7"}]
  status:
    startTime: "2025-03-01T03:00:00Z"
    failed: 1
    ready: 0
    uncountedTerminatedPods: {}
    conditions:
    - {type: Failed, status: "True", reason: DeadlineExceeded, lastTransitionTime: "2025-03-01T03:04:00Z"}
- apiVersion: batch/v1
  kind: Job
  metadata:
    name: backup-29013380
    namespace: shop
    uid: backup-29013380-uid
    creationTimestamp: "2025-03-01T04:20:00Z"
    ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: backup, uid: backup-uid, controller: true}]
  status:
    succeeded: 1
    conditions: [{type: Complete, status: "True", lastTransitionTime: "2025-03-01T04:20:41Z"}]
- apiVersion: v1
  kind: Pod
  metadata: {name: web-0, namespace: shop, uid: web-0-uid, creationTimestamp: "2025-02-20T10:00:00Z"}
  status: {phase: Running}
- apiVersion: v1
  kind: Event
  metadata: {name: backup.1, namespace: shop, creationTimestamp: "2025-03-01T04:20:00Z"}
  involvedObject: {kind: CronJob, namespace: shop, name: backup, uid: backup-uid}
  type: Normal
  reason: SuccessfulCreate
  message: Created job backup-29013380
  eventTime: null
  lastTimestamp: "2025-03-01T04:20:00Z"
