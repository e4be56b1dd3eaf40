scenario: 1
jobs:
  import: {completions: 3, parallelism: 2}
for: 3s
expect:
  job: {conditions: {Complete: true}}
