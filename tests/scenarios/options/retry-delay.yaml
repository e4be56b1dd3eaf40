scenario: 1
about: The delay starts at the first value and doubles up to the second.
runs: jobwright
jobs:
  work: {options: {retry-delay: 2s..5s}}
pods:
  - {attempt: 1-3, do: fail after 0s}
expect:
  job: {conditions: {Complete: true}}
  pod attempt=3: {createdAt: 6s..6s}
  pod attempt=4: {createdAt: 11s..11s}
