scenario: 1
about: The delay doubles up to ten minutes, a restart does not reset it, and a success does.
runs: simulator
jobs:
  work: {completions: 2, backoffLimit: 20}
pods:
  - {attempt: "1-8,10", do: exit 1 after 0s}
  - do: succeed after 0s
steps:
  - {at: 100s, controller: restart}
expect:
  job: {conditions: {Complete: true}, status: {failed: 9}}
  pod attempt=5: {createdAt: 150s..150s}
  pod attempt=8: {createdAt: 1230s..1230s}
  pod attempt=9: {createdAt: 1830s..1830s}
  pod attempt=11: {createdAt: 1840s..1840s}
