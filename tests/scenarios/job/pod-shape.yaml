scenario: 1
about: A pod has its template's labels, annotations and finalizers, the tracking finalizer, and its Job as controller.
jobs:
  work:
    template:
      metadata: {name: dropped, labels: {app: shop}, annotations: {note: kept}, finalizers: [example.com/hold]}
      spec: {subdomain: workers}
pods:
  - do: run forever
expect:
  job: {status: {active: 1, ready: 1, terminating: "*", uncountedTerminatedPods: "*"}}
  pod:
    names: ["work-*"]
    metadata:
      generateName: work-
      labels: {app: shop, batch.kubernetes.io/job-name: work}
      annotations: {note: kept}
      finalizers: [example.com/hold, batch.kubernetes.io/job-tracking]
      ownerReferences: [{apiVersion: batch/v1, kind: Job, uid: $(uid job), controller: true, blockOwnerDeletion: true}]
    spec: {subdomain: workers, hostname: null}
