scenario: 1
about: A long Job name is cut so that the index stays in the pod's name.
jobs:
  aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffffffffff: {completionMode: Indexed, completions: 1}
expect:
  job: {conditions: {Complete: true}}
  pod: {metadata: {generateName: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeefffff-0-}}
