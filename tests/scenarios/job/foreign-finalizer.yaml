scenario: 1
about: Counting a pod removes the tracking finalizer and no other.
jobs:
  work: {template: {metadata: {finalizers: [example.com/hold]}}}
expect:
  job: {conditions: {Complete: true}}
  pod: {metadata: {finalizers: [example.com/hold]}}
