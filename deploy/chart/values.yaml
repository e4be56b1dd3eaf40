# observe, opt-in or replace. The permissions follow it.
mode: opt-in

# Handle this namespace only. Nothing cluster-wide is then installed.
watchNamespace: ""

# Adoption by the label jobwright.dev/run, in opt-in mode. See docs/adoption.md.
webhook:
  # The default is true, unless watchNamespace is set: a webhook's configuration is cluster-wide.
  enabled: null
  # The API server must reach the pods on this port. Private GKE clusters allow only 443 and 10250 by default.
  port: 10250

# In opt-in mode `helm uninstall` waits for the Jobs that only Jobwright can finish, and fails if they outlast the timeout.
uninstallHook:
  enabled: true
  # Keep it below Helm's own --timeout, which is 5m by default.
  timeout: 4m

# Options for the objects that do not set them, such as {keep-logs: 200}.
defaults: {}

# Limits for groups of Jobs, which outrank the Jobs' own, such as [{name: db, limit: 2, namespaces: [shop, billing]}].
# The namespaces share the group, and ["*"] means all. Without them, each namespace has a group of its own.
groups: []

# Turning a feature off withholds the permissions that only it needs.
rbac:
  # The keep-logs option: reading pods' logs, and writing ConfigMaps beside the Jobs.
  keepLogs: true
  # CronJobs' history: watching and writing ConfigMaps beside the CronJobs. The default is the value of keepLogs.
  history: null
  # Creating Jobs in opt-in mode: for the scheduler hand-over, catch-up and dst.
  schedulerHandOver: true

# FlowSchemas that give the controller the controller manager's priority at the API server. None with watchNamespace.
flowSchema: true

# The data of the ConfigMap jobwright-core, such as {core: "oci://HOST/REPO@sha256:…"}. See docs/upgrade.md.
core: {}

# The data of a ConfigMap for each policy plugin, by name. See docs/plugins.md.
plugins: {}

# A Secret of type kubernetes.io/dockerconfigjson, for fetching cores and plugins.
componentPullSecret: ""

image:
  # Build it with `cargo xtask image` or Docker, and push it to where your nodes pull from.
  repository: jobwright
  # The default is the chart's appVersion, unless there is a digest.
  tag: ""
  # sha256:…, which outranks the tag.
  digest: ""
  # Always, IfNotPresent or Never. The default is Kubernetes' own.
  pullPolicy: ""
  # Names of Secrets, which are added to imagePullSecrets.
  pullSecrets: []

# Such as [{name: registry}].
imagePullSecrets: []

replicas: 2

# A ceiling. Below it, the bound on requests in flight and the API server's own pace set the rate.
kubeApi:
  qps: 1000
  burst: 30

log:
  format: json
  level: info

# For the schedules that name none. It should be the controller manager's.
timeZone: UTC

# Health and metrics. On an IPv6-only cluster, set the address to "[::]".
listen:
  address: 0.0.0.0
  port: 8080

extraArgs: []

# As a container's env and envFrom. docs/install.md shows how to set a proxy.
extraEnv: []
extraEnvFrom: []

# As a pod's volumes and a container's volumeMounts, such as for a certificate authority.
extraVolumes: []
extraVolumeMounts: []

# For every object and the pods. No value changes app.kubernetes.io/name, by which the pods are selected.
commonLabels: {}
podLabels: {}
podAnnotations: {}
deploymentAnnotations: {}

serviceAccount:
  annotations: {}

# These are merged over settings that meet the restricted Pod Security Standard.
podSecurityContext: {}
securityContext: {}

# The requests are for 5,000 CronJobs that are all due at once. See "Sizing" in docs/performance.md.
resources:
  requests:
    cpu: 250m
    memory: 384Mi
  limits:
    memory: 1Gi

# An existing PriorityClass. Without one the chart makes its own, unless watchNamespace is set.
priorityClassName: ""

# As in a pod's spec.
nodeSelector: {}
tolerations: []
affinity: {}
dnsConfig: {}
hostAliases: []

# The default prefers one replica on each node. A constraint with no labelSelector gets that of the controller's pods.
topologySpreadConstraints: []

# Posts to webhooks when a problem begins and when it ends. See docs/notifications.md.
notifications:
  # A Secret in the release's namespace, with a key for each route's address.
  secret: ""
  # Such as [{name: data, format: slack, namespaces: [etl], selector: tier=critical}].
  routes: []
  # What messages call this cluster.
  cluster: ""
  # How long an object must be well before its problem has ended.
  resolveAfter: 30s

# These need the Prometheus Operator.
monitoring:
  podMonitor: false
  alerts: false
  # Labels by which your Prometheus selects them.
  labels: {}
  # A ConfigMap with a Grafana dashboard. It has the label grafana_dashboard: "1", by which Grafana's sidecar finds it.
  dashboard: false
  dashboardLabels: {}
  # Labels of Jobs and CronJobs to put on their metrics and alerts, for routing. `team` gives `label_team`.
  workloadLabels: []
