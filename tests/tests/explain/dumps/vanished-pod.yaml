# The init container failed. Later the node was removed, and the pod with it. Only Jobwright's record is left.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
  uid: migrate-uid
  creationTimestamp: "2025-03-01T02:14:00Z"
  annotations:
    jobwright.dev/keep-logs: "200"
    jobwright.dev/failures: >-
      {"version": 1, "uid": "migrate-uid", "pods": [{"name": "migrate-h6v2c", "uid": "migrate-h6v2c-uid",
      "node": "spot-7", "created": "2025-03-01T02:14:00Z", "finished": "2025-03-01T02:14:09Z", "phase": "Failed",
      "containers": [{"name": "schema", "role": "init", "state": {"terminated": {"exitCode": 3, "reason": "Error",
      "message": "relation orders is locked", "finishedAt": "2025-03-01T02:14:09Z"}}},
      {"name": "main", "state": {"waiting": {"reason": "PodInitializing"}}}],
      "gone": {"at": "2025-03-01T02:31:40Z", "nodeGone": true}, "logs": true}]}
spec: {completions: 1, backoffLimit: 0, managedBy: jobwright.dev/controller}
status:
  startTime: "2025-03-01T02:14:00Z"
  failed: 1
  conditions:
  - {type: FailureTarget, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: "2025-03-01T02:14:10Z"}
  - {type: Failed, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: "2025-03-01T02:14:10Z"}
