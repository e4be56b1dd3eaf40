scenario: 1
about: Beside the stock controllers, Jobwright runs the Jobs that name it and writes nothing to the others.
runs: beside-stock
mode: opt-in
jobs:
  ours: {backoffLimit: 0, managedBy: jobwright.dev/controller}
  theirs: {backoffLimit: 0}
  recorded: {backoffLimit: 0, options: {record: true}}
pods:
  - do: fail after 3s
expect:
  job: {conditions: {Failed: true}, status: {failed: 1}}
  pod: {created: 3, tracked: false}
  job/ours: {records: {failures: {pods: {$length: 1}}}}
  job/recorded: {records: {failures: {pods: {$length: 1}}}}
  job/theirs: {records: {failures: null, state: null}}
