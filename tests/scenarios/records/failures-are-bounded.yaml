scenario: 1
about: However many pods fail, the record holds the first and the latest.
runs: jobwright
jobs:
  work: {backoffLimit: 7, options: {retry-delay: 0s..0s}}
pods:
  - {attempt: 1, do: exit 7, message: disk full}
  - {attempt: 8, do: oom}
  - do: exit 1
expect:
  job:
    conditions: {Failed: true}
    records:
      failures:
        version: 1
        uid: $(uid job)
        pods:
          - name: $(name pod attempt=1)
            node: "*node-1"
            containers: [{name: main, state: {terminated: {exitCode: 7, message: disk full}}}]
          - {}
          - {}
          - {}
          - containers: [{state: {terminated: {reason: OOMKilled}}}]
