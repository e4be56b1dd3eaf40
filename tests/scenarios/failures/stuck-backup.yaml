scenario: 1
about: A backup whose sidecar never starts fails at its deadline. Why is on record, its pod stays, and the next run starts.
runs: jobwright
cronJobs:
  backup:
    schedule: "* * * * *"
    concurrencyPolicy: Forbid
    startingDeadlineSeconds: 200
    jobTemplate:
      spec:
        managedBy: jobwright.dev/controller
        backoffLimit: 0
        activeDeadlineSeconds: 25
        template: {spec: {activeDeadlineSeconds: 25, initContainers: [{name: proxy, restartPolicy: Always}]}}
pods:
  - {run: 1, do: sidecar never starts}
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-61s)}}
  - {when: {job: {created: 2}}, suspend: cronjob}
expect:
  job run=1:
    conditions: {Failed: true}
    records:
      failures:
        pods: [{containers: {$contains: [{name: proxy, state: {waiting: {reason: CreateContainerConfigError}}}]}}]
  job run=2: {conditions: {Complete: true}}
  pod run=1: {left: 1, status: {phase: Failed}, tracked: false}
  cronjob: {records: {runs: {streak: {ended: true, first: {job: $(name job run=1)}}}}}
# The Job's deadline and its pod's fall within one second, so either may be the reason.
compare: [pods]
