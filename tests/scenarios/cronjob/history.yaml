scenario: 1
about: Finished Jobs beyond each limit are deleted, oldest first, even while suspended. Manual runs count too.
cronJobs:
  manual: {schedule: "@yearly", suspend: true, successfulJobsHistoryLimit: 2, failedJobsHistoryLimit: 0, jobTemplate: {spec: {backoffLimit: 0}}}
pods:
  - {run: 4, do: fail after 3s}
  - do: succeed after 3s
steps:
  - {trigger: cronjob, as: c-first, expect: {job: {conditions: {Complete: true}}}}
  - {trigger: cronjob, as: b-second, expect: {job: {conditions: {Complete: true}}}}
  - {trigger: cronjob, as: a-third, expect: {job/c-first: {left: 0}}}
  - {trigger: cronjob, as: failing}
expect:
  job: {created: 4, left: 2}
  job/failing: {left: 0}
  pod: {left: 2}
  cronjob: {status: {active: [], lastSuccessfulTime: "*"}, events: {UnexpectedJob: true, SuccessfulDelete: true}}
