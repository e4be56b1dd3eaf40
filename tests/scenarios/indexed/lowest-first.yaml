scenario: 1
about: New pods take the lowest free indexes. Runs of three or more are written with a hyphen.
jobs:
  work: {completionMode: Indexed, completions: 9, parallelism: 3}
pods:
  - {index: "2,6,7", do: run forever}
expect:
  job: {status: {completedIndexes: "0,1,3-5", ready: 3}}
  pod index=8: {created: 0}
