{{- $kind := empty .Values.watchNamespace | ternary "ClusterRole" "Role" }}
{{- $runsJobs := ne .Values.mode "observe" }}
{{- $schedules := or (eq .Values.mode "replace") (and $runsJobs .Values.rbac.schedulerHandOver) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "jobwright.metadata" (list . "jobwright") | nindent 2 }}
  {{- with (.Values.serviceAccount).annotations }}
  annotations:
    {{- include "jobwright.textMap" (list .) | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: jobwright-workloads
  {{- with .Values.watchNamespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "jobwright.labels" (list .) | nindent 2 }}
rules:
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  # Records are annotations, written through the status subresource.
  - {apiGroups: [batch], resources: [jobs/status, cronjobs/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [list, create, patch]}
  {{- if not .Values.watchNamespace }}
  # Whether a pod went with its node.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  {{- end }}
  {{- if .Values.rbac.keepLogs }}
  # The keep-logs option.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
  {{- end }}
  {{- if include "jobwright.keepsHistory" . }}
  # CronJobs' history.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch]}
  {{- end }}
  {{- if $runsJobs }}
  # Running Jobs.
  - {apiGroups: [""], resources: [pods], verbs: [create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs/finalizers], verbs: [update]}
  # Deleting the Job of a skipped run, which would block a Forbid CronJob for good.
  - {apiGroups: [batch], resources: [jobs], verbs: [delete]}
  {{- end }}
  {{- if $schedules }}
  # Scheduling CronJobs, and the runs that stock does not create.
  - {apiGroups: [batch], resources: [jobs], verbs: [create]}
  - {apiGroups: [batch], resources: [cronjobs/finalizers], verbs: [update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: jobwright-workloads
  {{- with .Values.watchNamespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "jobwright.labels" (list .) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: jobwright-workloads}
{{ include "jobwright.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "jobwright.metadata" (list . "jobwright-home") | nindent 2 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [jobwright], verbs: [get, list, watch, patch]}
  # Cores, plugins, and the outboxes of notifications. The kubelet mounts their addresses, so no Secret is read here.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  {{- if include "jobwright.hasUninstallHook" . }}
  # The uninstall hook makes this Role the owner of the Lease, which some servers allow only to those who may delete it.
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles], resourceNames: [jobwright-home], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [jobwright], verbs: [delete]}
  {{- end }}
  {{- if eq .Values.mode "replace" }}
  # The probes that show whether the stock controllers still run.
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [batch], resources: [cronjobs/status], verbs: [patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "jobwright.metadata" (list . "jobwright-home") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jobwright-home}
{{ include "jobwright.subjects" . }}
