scenario: 1
about: A Job runs its pods, no more at once than its parallelism, and counts each once.
jobs:
  work: {completions: 5, parallelism: 2}
steps:
  - expect: {job: {status: {active: "<= 2"}}}
    holds: 3s
expect:
  job:
    conditions: {SuccessCriteriaMet: CompletionsReached, Complete: CompletionsReached}
    status: {succeeded: 5, failed: 0, active: 0, ready: 0, terminating: 0, startTime: "*", completionTime: "*"}
    events: {SuccessfulCreate: 5, Completed: 1}
  pod: {created: 5, left: 5, tracked: false}
