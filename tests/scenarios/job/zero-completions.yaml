scenario: 1
about: A Job with no completions is complete at once, even when it is suspended.
jobs:
  plain: {completions: 0}
  suspended: {completions: 0, suspend: true}
expect:
  job: {conditions: {Complete: CompletionsReached}}
  pod: {created: 0}
