# The rights of `jobwright run` in the tests and the demo.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: jobwright}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [batch], resources: [jobs/status, cronjobs/status], verbs: [patch]}
  - {apiGroups: [batch], resources: [jobs/finalizers, cronjobs/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/log, nodes], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list, create, patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: jobwright}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: jobwright}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: jobwright}]
