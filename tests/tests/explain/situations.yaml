# The stock controllers play each scenario. Then someone with the view role runs `jobwright explain ASK`.
# Moving a CronJob's lastScheduleTime back makes its first run start at once.
# Stock loses track of a Job if its CronJob is written before the status lists that Job, so no edit may fall in between.
# A Job gets its deadline only when its pod is stuck, so that a slow machine cannot change the story.

- name: stuck-backup-that-had-failed
  scenario:
    jobs:
      backup:
        backoffLimit: 0
        template: {spec: {initContainers: [{name: proxy, restartPolicy: Always}], containers: [{name: main}]}}
    pods: [{do: sidecar never starts}]
    steps: [{when: {pod: {events: {Failed: true}}}, edit: {job: {spec: {activeDeadlineSeconds: 8}}}}]
    expect: {job: {conditions: {Failed: DeadlineExceeded}}, pod: {left: 0}}
  ask: job/backup
  exit: 1
  says: [Job backup failed, its deadline of 8s ran out, probably as, "was deleted by the Job's controller", proxy-credentials]
  withoutEvents: [Job backup failed, its pod was probably deleted, "[pod-gone, likely]", there are none]

- name: stuck-backup-whose-pod-will-not-die
  scenario:
    cronJobs:
      backup:
        schedule: "* * * * *"
        suspend: true
        concurrencyPolicy: Forbid
        jobTemplate:
          spec:
            backoffLimit: 0
            template:
              spec:
                terminationGracePeriodSeconds: 1
                initContainers: [{name: proxy, restartPolicy: Always}]
                containers: [{name: main}]
    pods: [{do: "sidecar never starts, never stop"}, {container: sidecar, do: never stop}]
    steps:
      - editStatus: {cronjob: {lastScheduleTime: "$(now-2m)"}}
      - resume: cronjob
      - when: {cronjob: {status: {active: {$length: 1}}}}
        edit: {cronjob: {spec: {startingDeadlineSeconds: 2}}}
      - when: {pod: {events: {Failed: true}}}
        edit: {job: {spec: {activeDeadlineSeconds: 8}}}
      - when: {job: {conditions: {FailureTarget: DeadlineExceeded}}}
      - after: 30s
    expect: {pod: {left: 1}}
  ask: cronjob/backup
  exit: 1
  says: &blocked
    - "CronJob backup is stuck: Job backup-"
    - and cost it
    - "[pod-stuck-terminating, proven]"
    - sidecar proxy
    - was lost because Job backup-
    - --force --grace-period=0
  withoutEvents: *blocked

- name: vanished-pod
  scenario:
    jobs:
      migrate: {backoffLimit: 0, template: {spec: {initContainers: [{name: setup}], containers: [{name: main}]}}}
    pods: [{container: setup, do: exit 3}]
    steps: [{when: {job: {conditions: {Failed: true}}}, removeNode: pod}]
    expect: {pod: {left: 0}}
  ask: job/migrate
  exit: 1
  says: [Job migrate failed, perhaps with its node, "[pod-gone, likely]"]
  adminSees: [probably went with its node, "[pod-gone-with-node, likely]"]
  withoutEvents: [its pod was removed, "when their node is, as by an autoscaler"]

- name: bad-image
  scenario:
    jobs: {work: {template: {spec: {containers: [{name: main, image: "app:nope"}]}}}}
    pods: [{do: never pull}]
    steps: [{when: {pod: {created: 1}}}, {after: 31s}]
    expect: {pod: {left: 1}}
  ask: ""
  exit: 1
  says: [1 object needs attention, "[image-not-pulled]", "cannot pull image app:nope"]

- name: unschedulable-until-the-deadline
  scenario:
    jobs: {work: {}}
    pods: [{do: never schedule}]
    steps: [{when: {pod: {events: {FailedScheduling: true}}}, edit: {job: {spec: {activeDeadlineSeconds: 5}}}}]
    expect: {job: {conditions: {Failed: DeadlineExceeded}}}
  ask: job/work
  exit: 1
  says: [the pod was never scheduled]

- name: full-quota
  quota: {pods: "0"}
  scenario:
    steps:
      - when: {configmap/ready: {created: 1}}
        jobs: {work: {}}
    expect: {job: {events: {FailedCreate: true}}}
  ask: job/work
  exit: 1
  says: ["Job work is stuck: quota small refuses its pods.", pods 0 of 0, Nothing will end the wait]

- name: restarts-in-place
  scenario:
    jobs: {work: {backoffLimit: 1, template: {spec: {restartPolicy: OnFailure}}}}
    pods: [{do: fail after 1s}]
    expect: {job: {conditions: {Failed: BackoffLimitExceeded}}, pod: {left: 0}}
  ask: job/work
  exit: 1
  says: [its containers failed too often, Under restartPolicy OnFailure, "[pod-gone,"]

- name: out-of-memory
  scenario:
    jobs: {work: {backoffLimit: 1}}
    pods: [{do: oom}]
    expect: {job: {conditions: {Failed: true}}}
  ask: job/work
  exit: 1
  says: [2 pods failed, container main ran out of memory, Raise the memory limit]

- name: injected-sidecar
  scenario:
    jobs: {work: {}}
    inject: {containers: [{name: mesh, image: mesh}]}
    steps: [{when: {pod: {created: 1}}}, {after: 33s}]
    expect: {pod: {left: 1}}
  ask: job/work
  exit: 1
  says: ["[sidecar-outlives-work, likely]", mesh keeps pod]

- name: fatal-exit-code
  scenario:
    jobs: {work: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42]}}]}}}
    pods: [{do: exit 42}]
    expect: {job: {conditions: {Failed: PodFailurePolicy}}}
  ask: job/work
  exit: 1
  says: ["[failure-policy-matched, proven]", exit code 42 in container main]

- name: failed-index
  scenario:
    jobs: {work: {completionMode: Indexed, completions: 3, parallelism: 3, backoffLimitPerIndex: 0}}
    pods: [{index: 1, do: fail}]
    expect: {job: {conditions: {Failed: FailedIndexes}}}
  ask: job/work
  exit: 1
  says: [1 of its 3 indexes failed (1), (index 1)]

- name: unserved-manager
  scenario:
    jobs: {work: {managedBy: example.com/nobody}}
    steps: [{after: 31s}]
    expect: {pod: {created: 0}}
  ask: job/work
  exit: 1
  says: ["[no-controller, proven]", example.com/nobody]

- name: evicted-into-success
  scenario:
    jobs: {work: {podReplacementPolicy: Failed, template: {metadata: {finalizers: [example.com/keep]}}}}
    pods: [{do: "run forever, stop with 0 after 2s"}]
    steps: [{when: {job: {status: {ready: 1}}}, evict: pod}]
    expect: {job: {conditions: {Complete: true}}}
  ask: job/work
  exit: 0
  says: [Job work succeeded, may not have finished its work]

- name: refused-jobs
  quota: {count/jobs.batch: "0"}
  scenario:
    steps:
      - when: {configmap/ready: {created: 1}}
        cronJobs: {tick: {schedule: "* * * * *"}}
      - editStatus: {cronjob: {lastScheduleTime: "$(now-2m)"}}
    expect: {cronjob: {events: {FailedCreate: true}}}
  ask: cronjob/tick
  exit: 1
  says: ["[job-creation-refused, proven]", "quota: small"]
