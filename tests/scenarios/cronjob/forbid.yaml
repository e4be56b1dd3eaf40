scenario: 1
about: Under Forbid a slot waits for the active Job, and starts late as soon as that has finished.
cronJobs:
  often: {schedule: "* * * * *", suspend: true, concurrencyPolicy: Forbid, jobTemplate: {spec: {backoffLimit: 0}}}
pods:
  - do: run forever
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-61s)}}
  - resume: cronjob
  - when: {cronjob: {events: {JobAlreadyActive: true}}, job: {created: 1, status: {ready: 1}}}
    delete: pod
  - expect: {cronjob: {status: {active: [{name: $(name job run=2)}]}}}
    within: 5s
  - suspend: cronjob
expect:
  job run=1: {conditions: {Failed: true}}
  job run=2: {status: {ready: 1}}
  cronjob: {status: {active: [{name: $(name job run=2)}], lastSuccessfulTime: null}}
