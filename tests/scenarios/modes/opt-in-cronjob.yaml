scenario: 1
about: With managedBy in the template, stock schedules, and Jobwright runs the Job and keeps the CronJob's record.
runs: beside-stock
mode: opt-in
cronJobs:
  yearly: {schedule: "@yearly", jobTemplate: {spec: {backoffLimit: 0, managedBy: jobwright.dev/controller}}}
pods:
  - do: exit 4 after 3s
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
expect:
  job: {created: 1, conditions: {Failed: true}}
  cronjob:
    status: {active: []}
    records: {runs: {slots: {$contains: [{outcome: failed}]}, streak: {first: {pod: {name: $(name pod)}}}}}
