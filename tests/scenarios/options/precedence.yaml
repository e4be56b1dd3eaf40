scenario: 1
about: A Job's own value wins, then its CronJob's, then the default.
runs: jobwright
defaults: {keep-logs: 1}
jobs:
  plain: {backoffLimit: 0}
cronJobs:
  inherits: {schedule: "0 0 31 2 *", options: {keep-logs: 2}, jobTemplate: {spec: {backoffLimit: 0}}}
  own:
    schedule: "0 0 31 2 *"
    options: {keep-logs: 2}
    jobTemplate: {metadata: {annotations: {jobwright.dev/keep-logs: "3"}}, spec: {backoffLimit: 0}}
pods:
  - {do: fail after 3s, logs: "1\n2\n3\n4"}
steps:
  - trigger: cronjob
expect:
  job/plain: {logs: "4\n"}
  job/inherits: {logs: "3\n4\n"}
  job/own: {logs: "2\n3\n4\n"}
  job: {conditions: {Failed: true}}
