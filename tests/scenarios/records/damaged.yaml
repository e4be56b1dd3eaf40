scenario: 1
about: A damaged, copied or newer record does not hold a Job up, and a newer one is left as it is.
runs: jobwright
jobs:
  damaged: {backoffLimit: 0, options: {failures: "{not json", state: "[]"}}
  copied: {backoffLimit: 0, options: {failures: '{"version":1,"uid":"another","pods":[{"name":"stranger"}]}'}}
  newer: {backoffLimit: 0, suspend: true}
pods:
  - do: fail
steps:
  - when: {job/newer: {conditions: {Suspended: true}}}
    jobs: {newer: {suspend: false, options: {failures: '{"version":2,"uid":"$(uid job/newer)"}'}}}
expect:
  job: {conditions: {Failed: true}}
  job/damaged: {records: {failures: {pods: [{name: "damaged-*"}]}}}
  job/copied: {records: {failures: {pods: [{name: "copied-*"}]}}}
  job/newer: {records: {failures: {version: 2, pods: null}}}
