scenario: 1
about: The pods of a Job that was deleted while no controller ran are freed when one starts.
runs: jobwright
jobs: {work: {}}
pods:
  - do: run forever
steps:
  - {when: {job: {status: {ready: 1}, events: {SuccessfulCreate: true}}}, controller: stop}
  - delete: job
    expect: {pod: {status: {phase: Failed}, tracked: true}}
  - controller: start
expect:
  pod: {left: 0}
