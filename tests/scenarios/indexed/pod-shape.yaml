scenario: 1
about: Each pod has its index in its name, hostname, label, annotation and environment.
jobs:
  work:
    completionMode: Indexed
    completions: 4
    parallelism: 2
    template:
      spec:
        hostname: overridden
        initContainers: [{name: prepare}]
        containers: [{name: main}, {name: own, env: [{name: JOB_COMPLETION_INDEX, value: mine}]}]
expect:
  job: {conditions: {Complete: true}, status: {completedIndexes: 0-3, succeeded: 4, failedIndexes: null}}
  pod index=3:
    names: ["work-3-*"]
    metadata:
      labels: {batch.kubernetes.io/job-completion-index: "3"}
      annotations: {batch.kubernetes.io/job-completion-index: "3", batch.kubernetes.io/job-index-failure-count: null}
    spec:
      hostname: work-3
      initContainers:
        - env: &index
            - name: JOB_COMPLETION_INDEX
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-completion-index']"}}
      containers: [{env: *index}, {env: [{value: mine}]}]
