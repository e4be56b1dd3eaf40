scenario: 1
about: A CronJob's record outlives its Jobs, and keeps the first and the latest failure of a streak with their logs.
runs: simulator
cronJobs:
  often:
    schedule: "* * * * *"
    failedJobsHistoryLimit: 0
    options: {keep-logs: 5}
    jobTemplate: {spec: {backoffLimit: 0}}
pods:
  - {run: 1, do: exit 11, logs: the first cause}
  - {run: 40, do: exit 40, logs: the latest cause}
  - {do: fail, logs: some other cause}
steps:
  - {at: 40m30s, expect: {cronjob: {logs: "*first cause*"}}}
for: 40m40s
expect:
  job: {created: 40, left: 0, metadata: {annotations: {jobwright.dev/runs: null}}}
  configmap: {left: 2}
  cronjob:
    logs: "*latest cause*"
    records:
      runs:
        slots: {$length: 24}
        streak:
          count: 40
          first: {pod: {containers: [{state: {terminated: {exitCode: 11}}}]}}
          latest: {pod: {containers: [{state: {terminated: {exitCode: 40}}}]}}
