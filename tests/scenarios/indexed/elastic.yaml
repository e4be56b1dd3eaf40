scenario: 1
about: Shrinking drops the indexes out of range with their pods. Growing runs them again.
jobs:
  work: {completionMode: Indexed, completions: 4, parallelism: 4}
pods:
  - {index: "0,2", do: run forever}
steps:
  - when: {job: {status: {completedIndexes: "1,3", ready: 2}}}
    jobs: {work: {completions: 2, parallelism: 2}}
    expect: {job: {status: {completedIndexes: "1", succeeded: 1, active: 1, terminating: 0}}, pod index=2: {left: 0}}
  - jobs: {work: {completions: 4, parallelism: 4}}
expect:
  job: {status: {completedIndexes: "1,3", succeeded: 2, failed: 0, ready: 2}}
  pod index=2-3: {created: 4}
