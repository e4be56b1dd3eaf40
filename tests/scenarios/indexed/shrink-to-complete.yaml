scenario: 1
about: Shrinking to the indexes that have succeeded completes the Job.
jobs:
  work: {completionMode: Indexed, completions: 3, parallelism: 3}
pods:
  - {index: 1-2, do: run forever}
steps:
  - when: {job: {status: {succeeded: 1, ready: 2}}}
    jobs: {work: {completions: 1, parallelism: 1}}
expect:
  job: {conditions: {Complete: CompletionsReached}, status: {succeeded: 1, failed: 0}}
