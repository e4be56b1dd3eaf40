scenario: 1
cronJobs:
  backup:
    schedule: "@every 6s"
    concurrencyPolicy: Forbid
    jobTemplate:
      spec:
        managedBy: jobwright.dev/controller
        backoffLimit: 0
        activeDeadlineSeconds: 4
        template: {spec: {initContainers: [{name: proxy, restartPolicy: Always}]}}
pods:
  - {run: 1, do: sidecar never starts}
steps:
  - {when: {job run=2: {created: 1}}, suspend: cronjob}
expect:
  job run=1: {conditions: {Failed: DeadlineExceeded}}
  job run=2: {conditions: {Complete: true}}
  pod run=1: {left: 1}
