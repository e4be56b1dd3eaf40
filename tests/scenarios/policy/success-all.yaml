scenario: 1
about: A success policy that the last index meets gives its own reason.
jobs:
  work: {completionMode: Indexed, completions: 2, parallelism: 2, successPolicy: {rules: [{succeededCount: 2}]}}
expect:
  job: {conditions: {Complete: SuccessPolicy}, status: {completedIndexes: "0,1"}}
