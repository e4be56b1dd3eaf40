scenario: 1
about: A pod that has already succeeded is counted by the Job that adopts it.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: early, labels: {app: shop}}
      spec: {restartPolicy: Never, containers: [{name: main, image: example.com/main:1}]}
  - when: {pod: {status: {phase: Succeeded}}}
    after: 4s
    jobs:
      work:
        manualSelector: true
        selector: {matchExpressions: [{key: app, operator: In, values: [shop]}]}
        template: {metadata: {labels: {app: shop}}}
expect:
  job: {conditions: {Complete: true}, status: {succeeded: 1}}
  pod: {names: [early], metadata: {ownerReferences: [{kind: Job}]}, tracked: false}
