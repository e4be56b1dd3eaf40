{{- with .Values.core }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jobwright.metadata" (list $ "jobwright-core") | nindent 2 }}
{{ include "jobwright.data" . }}
{{- end }}
{{- range $name, $binding := .Values.plugins }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jobwright.metadata" (list $ (print "jobwright-plugin-" $name | quote)) | nindent 2 }}
{{ include "jobwright.data" $binding }}
{{- end }}
