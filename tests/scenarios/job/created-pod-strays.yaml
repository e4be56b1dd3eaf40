scenario: 1
about: A Job whose new pods do not match its selector says so, and creates about one a second. Stock replaces them as fast as it can.
runs: simulator
for: 30s
jobs:
  work:
    completionMode: Indexed
    completions: 50
    parallelism: 50
    manualSelector: true
    # The controller gives each pod this label, as a webhook might.
    selector: {matchLabels: {app: shop}, matchExpressions: [{key: batch.kubernetes.io/job-completion-index, operator: DoesNotExist}]}
    template: {metadata: {labels: {app: shop}}}
expect:
  job: {conditions: {jobwright.dev/Stalled: PodCreationRefused}, events: {FailedCreate: "*selector does not match*"}}
  pod: {created: 1..35}
