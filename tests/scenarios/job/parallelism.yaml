scenario: 1
about: Raising the parallelism adds pods. Lowering it deletes those that are least far along, and does not count them.
jobs:
  work: {completions: 9, parallelism: 0}
pods:
  - {attempt: 1, do: never ready}
  - {attempt: 3, do: never pull}
  - do: run forever
steps:
  - when: {job: {status: {startTime: "*"}}, pod: {created: 0}}
    jobs: {work: {parallelism: 3}}
  - when: {job: {status: {active: 3, ready: 1}}, pod attempt=1: {status: {phase: Running}}}
    jobs: {work: {parallelism: 2}}
    expect: {pod attempt=3: {left: 0}, pod: {left: 2}}
  - jobs: {work: {parallelism: 1}}
expect:
  job: {status: {active: 1, ready: 1, failed: 0, terminating: 0}, events: {SuccessfulDelete: 2}}
  pod: {created: 3, left: 1}
  pod attempt=2: {left: 1}
