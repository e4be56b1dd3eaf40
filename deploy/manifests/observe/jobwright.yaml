# Rendered from deploy/chart by `cargo xtask manifests`. Change it in an overlay of your own.
apiVersion: v1
kind: Namespace
metadata:
  name: jobwright
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: jobwright
  labels:
    "app.kubernetes.io/name": "jobwright"
value: 1000000
description: Keeps the Job controller from being crowded out by the pods that it creates.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jobwright
  namespace: "jobwright"
  labels:
    "app.kubernetes.io/name": "jobwright"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: jobwright
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: jobwright
  namespace: "jobwright"
  labels:
    "app.kubernetes.io/name": "jobwright"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: jobwright-workloads
  labels:
    "app.kubernetes.io/name": "jobwright"
rules:
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  # Records are annotations, written through the status subresource.
  - {apiGroups: [batch], resources: [jobs/status, cronjobs/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [list, create, patch]}
  # Whether a pod went with its node.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  # The keep-logs option.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
  # CronJobs' history.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: jobwright-workloads
  labels:
    "app.kubernetes.io/name": "jobwright"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jobwright-workloads}
subjects:
  - kind: ServiceAccount
    name: jobwright
    namespace: "jobwright"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: jobwright-home
  namespace: "jobwright"
  labels:
    "app.kubernetes.io/name": "jobwright"
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [jobwright], verbs: [get, list, watch, patch]}
  # Cores, plugins, and the outboxes of notifications. The kubelet mounts their addresses, so no Secret is read here.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: jobwright-home
  namespace: "jobwright"
  labels:
    "app.kubernetes.io/name": "jobwright"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jobwright-home}
subjects:
  - kind: ServiceAccount
    name: jobwright
    namespace: "jobwright"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: jobwright
  namespace: "jobwright"
  labels:
    "app.kubernetes.io/name": "jobwright"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: jobwright
  template:
    metadata:
      labels:
        "app.kubernetes.io/name": "jobwright"
      annotations:
        "prometheus.io/port": "8080"
        "prometheus.io/scrape": "true"
    spec:
      serviceAccountName: jobwright
      priorityClassName: "jobwright"
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        "kubernetes.io/os": "linux"
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app.kubernetes.io/name: jobwright
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
      containers:
        - name: jobwright
          image: "jobwright:0.2.0"
          env:
            - name: JOBWRIGHT_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: TZ
              value: "UTC"
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 384Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          args:
            - run
            - --mode=observe
            - --kube-api-qps=1000
            - --kube-api-burst=30
            - "--listen=0.0.0.0:8080"
            - --log-format=json
            - --log-level=info
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
---
# The Lease must be renewed even while the controller's other requests are queued.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: jobwright-leader-election
  labels:
    "app.kubernetes.io/name": "jobwright"
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 150
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: jobwright, namespace: "jobwright"}
      resourceRules:
        - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: ["*"], namespaces: ["jobwright"]}
---
# As for the stock controllers, each namespace is a flow of its own, so that a busy one does not hold up the others.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: jobwright
  labels:
    "app.kubernetes.io/name": "jobwright"
spec:
  priorityLevelConfiguration: {name: workload-high}
  matchingPrecedence: 850
  distinguisherMethod: {type: ByNamespace}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: jobwright, namespace: "jobwright"}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
      nonResourceRules:
        - {nonResourceURLs: ["*"], verbs: ["*"]}
