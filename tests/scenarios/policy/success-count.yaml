scenario: 1
about: A count alone takes any indexes. With a list, it takes only those listed.
jobs:
  any: {completionMode: Indexed, completions: 3, parallelism: 3, successPolicy: {rules: [{succeededCount: 1}]}}
  listed:
    completionMode: Indexed
    completions: 3
    parallelism: 3
    successPolicy: {rules: [{succeededIndexes: 1-2, succeededCount: 1}]}
pods:
  - {index: 0, do: succeed after 3s}
  - {job: listed, index: 2, do: succeed after 9s}
  - do: run forever
expect:
  job: {conditions: {Complete: SuccessPolicy}, status: {failed: 0}}
  job/any: {status: {completedIndexes: "0"}}
  job/listed: {status: {completedIndexes: "0,2"}}
