scenario: 1
about: A Job that cannot move says why in a condition, which clears when it moves.
runs: jobwright
jobs: {image: {}, node: {}}
pods:
  - {job: image, attempt: 1, do: never pull}
  - {job: node, do: schedule after 30s}
steps:
  - expect:
      job/image: {conditions: {jobwright.dev/Stalled: {reason: ImageNotPulled, message: "*example.com/main:1*"}}}
      job/node: {conditions: {jobwright.dev/Stalled: {reason: PodUnschedulable, message: "*Insufficient cpu*"}}}
  - delete: pod/image
expect:
  job: {conditions: {Complete: true, jobwright.dev/Stalled: false}}
