# Written for the tests, in the shape of `kubectl get jobs,pods -o yaml`.
apiVersion: v1
kind: List
items:
  - apiVersion: batch/v1
    kind: Job
    metadata: { name: report, namespace: shop, uid: job-1, creationTimestamp: "2025-03-01T03:00:00Z" }
    spec:
      completions: 1
      parallelism: 1
      backoffLimit: 6
      template:
        spec:
          restartPolicy: Never
          containers: [{ name: report, image: example.com/report:nope }]
    status: { active: 1, ready: 0, startTime: "2025-03-01T03:00:00Z" }
  - apiVersion: v1
    kind: Pod
    metadata:
      name: report-x7k2p
      namespace: shop
      uid: pod-1
      creationTimestamp: "2025-03-01T03:00:00Z"
      finalizers: [batch.kubernetes.io/job-tracking]
      ownerReferences: [{ apiVersion: batch/v1, kind: Job, name: report, uid: job-1, controller: true }]
    spec:
      nodeName: node-1
      restartPolicy: Never
      containers: [{ name: report, image: example.com/report:nope }]
    status:
      phase: Pending
      startTime: "2025-03-01T03:00:00Z"
      conditions: [{ type: Ready, status: "False", lastTransitionTime: "2025-03-01T03:20:00Z" }]
      containerStatuses:
        - name: report
          image: example.com/report:nope
          ready: false
          restartCount: 0
          state:
            waiting: { reason: ImagePullBackOff, message: "Back-off pulling image <img src=x onerror=alert(1)>" }
