apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "jobwright.metadata" (list . "jobwright") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "jobwright.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "jobwright.selector" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ quote .Values.listen.port }}
    spec:
      serviceAccountName: jobwright
      {{- with include "jobwright.priorityClass" . }}
      priorityClassName: {{ quote . }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "jobwright.selector" . | nindent 14 }}
      nodeSelector:
        {{- merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toYaml | nindent 8 }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: jobwright
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args:
            - run
            - --mode={{ .Values.mode }}
            {{- if eq .Values.watchNamespace .Release.Namespace }}
            - --namespace=$(JOBWRIGHT_NAMESPACE)
            {{- else if .Values.watchNamespace }}
            - --namespace={{ .Values.watchNamespace }}
            {{- end }}
            - --kube-api-qps={{ .Values.kubeApi.qps }}
            - --kube-api-burst={{ int .Values.kubeApi.burst }}
            - {{ printf "--listen=%s:%d" .Values.listen.address (int .Values.listen.port) | quote }}
            - --log-format={{ .Values.log.format }}
            - --log-level={{ .Values.log.level }}
            {{- range $name, $value := .Values.defaults }}
            - {{ printf "--default=%s=%v" $name $value | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: JOBWRIGHT_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: TZ
              value: {{ quote .Values.timeZone }}
            {{- if .Values.componentPullSecret }}
            - name: DOCKER_CONFIG
              value: /var/run/secrets/jobwright
            {{- end }}
          ports:
            - {name: http, containerPort: {{ .Values.listen.port }}}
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
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- with .Values.componentPullSecret }}
          volumeMounts:
            - {name: registry, mountPath: /var/run/secrets/jobwright, readOnly: true}
      volumes:
        - name: registry
          secret:
            secretName: {{ quote . }}
            items: [{key: .dockerconfigjson, path: config.json}]
      {{- end }}
