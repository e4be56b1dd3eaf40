scenario: 1
about: While a low index waits to retry, a higher one takes its place.
jobs:
  work: {completionMode: Indexed, completions: 2, parallelism: 1, backoffLimitPerIndex: 3}
pods:
  - {index: 0, attempt: 1, do: fail}
  - do: run forever
expect:
  job: {status: {ready: 1}}
  pod index=1: {status: {phase: Running}}
stock:
  differs: Stock picks the lowest index first and then finds that it must wait, so the place stays idle.
  expect:
    pod index=0 attempt=2: {status: {phase: Running}}
    pod index=1: {created: 0}
