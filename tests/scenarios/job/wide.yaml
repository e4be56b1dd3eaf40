scenario: 1
about: More pods than one pass may create or count are all run, once each.
runs: simulator
jobs:
  work: {completions: 600, parallelism: 600}
expect:
  job: {conditions: {Complete: true}, status: {succeeded: 600}}
  pod: {created: 600}
