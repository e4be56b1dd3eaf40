scenario: 1
about: In observe mode, stock's Jobs get records and kept logs, and stock alone decides.
runs: beside-stock
mode: observe
defaults: {keep-logs: 5}
jobs:
  theirs: {backoffLimit: 0}
  opted-in: {managedBy: jobwright.dev/controller}
pods:
  - {do: exit 6 after 3s, logs: no space left}
expect:
  job/theirs:
    conditions: {Failed: true}
    logs: "*no space left*"
    records: {failures: {pods: [{containers: [{state: {terminated: {exitCode: 6}}}]}]}}
  job/opted-in: {status: {startTime: null}}
  pod: {created: 1}
