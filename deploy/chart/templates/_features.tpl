{{/* These values may be missing, after `helm upgrade --reuse-values`. A template that says no gives nothing. */}}

{{- define "jobwright.hasWebhook" -}}
{{- $asked := (.Values.webhook).enabled -}}
{{- if and (eq .Values.mode "opt-in") (kindIs "bool" $asked | ternary $asked (empty .Values.watchNamespace)) -}}
  {{- if has .Values.watchNamespace (list "kube-system" .Release.Namespace) -}}
    {{- fail "webhook.enabled needs another watchNamespace: no Job is adopted in kube-system or in the release's namespace" -}}
  {{- end -}}
  {{- if eq (include "jobwright.webhookPort" . | int) (int .Values.listen.port) -}}
    {{- fail "webhook.port and listen.port must differ" -}}
  {{- end -}}
  yes
{{- end -}}
{{- end }}

{{- define "jobwright.webhookPort" -}}
{{ (.Values.webhook).port | default 10250 | int }}
{{- end }}

{{/* The binary derives the same name. API servers call webhooks by name, so it comes after Kueue's, which can add a queue. */}}
{{- define "jobwright.webhookName" -}}
run.{{ if .Values.watchNamespace }}{{ .Release.Namespace }}.{{ end }}jobwright.dev
{{- end }}

{{- define "jobwright.hasUninstallHook" -}}
{{- if and (eq .Values.mode "opt-in") (ne (toString (.Values.uninstallHook).enabled) "false") }}yes{{ end -}}
{{- end }}

{{- define "jobwright.hasFlowSchemas" -}}
{{- if and (not .Values.watchNamespace) (ne (toString .Values.flowSchema) "false") }}yes{{ end -}}
{{- end }}

{{/* Whoever has withheld the rights to ConfigMaps by keepLogs does not grant them by default. */}}
{{- define "jobwright.keepsHistory" -}}
{{- if kindIs "bool" .Values.rbac.history | ternary .Values.rbac.history .Values.rbac.keepLogs }}yes{{ end -}}
{{- end }}

{{/* The file of routes for notifications, or nothing if there are none. */}}
{{- define "jobwright.routes" -}}
{{- if (.Values.notifications).routes -}}
  {{- if not .Values.notifications.secret -}}
    {{- fail "notifications.routes needs notifications.secret, the name of a Secret that holds the addresses" -}}
  {{- end -}}
  {{- $seen := dict -}}
  {{- range .Values.notifications.routes -}}
    {{- if hasKey $seen .name }}{{ fail (printf "notifications.routes has two routes named %s" .name) }}{{ end -}}
    {{- $_ := set $seen .name true -}}
  {{- end -}}
  {{- merge (dict "version" 1) (omit .Values.notifications "secret") | toYaml -}}
{{- end -}}
{{- end }}
