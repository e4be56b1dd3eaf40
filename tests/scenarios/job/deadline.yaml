scenario: 1
about: At its deadline a Job deletes its pods. It is only Failed once they have gone.
jobs:
  work: {completions: 2, parallelism: 2}
pods:
  - do: run forever, stop after 8s
steps:
  - {when: {job: {status: {ready: 2}}}, jobs: {work: {activeDeadlineSeconds: 10}}}
  - expect:
      job:
        conditions: {FailureTarget: DeadlineExceeded, Failed: false}
        status: {active: 0, ready: 0, terminating: 2}
    between: 10s..10s
expect:
  job: {conditions: {Failed: DeadlineExceeded}, status: {failed: 2, terminating: 0}, events: {DeadlineExceeded: 1}}
  pod: {left: 0}
