{{- define "jobwright.selector" -}}
app.kubernetes.io/name: jobwright
{{- end }}

{{/* Names are fixed, because the Lease allows one installation in a namespace. Takes (list . NAME). */}}
{{- define "jobwright.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "jobwright.selector" . | nindent 2 }}
{{- end }}

{{- define "jobwright.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: jobwright
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "jobwright.priorityClass" -}}
{{ .Values.priorityClassName | default (empty .Values.watchNamespace | ternary "jobwright" "") }}
{{- end }}

{{- define "jobwright.data" -}}
data:
  version: "1"
  {{- range $key, $value := omit . "version" }}
  {{ quote $key }}: {{ quote $value }}
  {{- end }}
{{- end }}
