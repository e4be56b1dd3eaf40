scenario: 1
about: With no stock controller at work, what has not opted in is seen to stay untouched.
runs: jobwright
mode: opt-in
jobs:
  ours: {managedBy: jobwright.dev/controller, ttlSecondsAfterFinished: 0}
  theirs: {}
cronJobs:
  theirs-too: {schedule: "@yearly"}
steps:
  - editStatus: {cronjob: {lastScheduleTime: $(now-400d)}}
expect:
  job: {left: 2}
  job/ours: {conditions: {Complete: true}}
  job/theirs: {status: {startTime: null}, metadata: {annotations: null}}
  cronjob: {metadata: {annotations: null}, status: {active: []}}
