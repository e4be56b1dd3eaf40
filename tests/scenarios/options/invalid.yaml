scenario: 1
about: A bad value and an unknown name each draw one warning, and the Job goes on with the defaults.
runs: jobwright
jobs:
  work: {completions: 3, options: {keep-logs: lots, retry-dealy: 1s}}
steps:
  - expect: {job: {events: {InvalidOption: "*keep-logs*lots*"}}}
expect:
  job: {conditions: {Complete: true}, events: {InvalidOption: 2}}
