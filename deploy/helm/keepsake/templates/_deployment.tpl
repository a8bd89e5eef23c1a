{{/*
A service's Deployment and disruption budget. It takes what keepsake.pod does, with command and
probe in place of container. The ports open only after warm-up, and no probe asks a provider.
*/}}
{{- define "keepsake.deployment" -}}
{{- $values := .root.Values }}
{{- $own := get $values .role }}
{{- $_ := set .settings "KEEPSAKE_METRICS_ADDR" (printf "%s:%v" $values.listenAddress $own.ports.metrics) }}
{{- $_ := set .settings "KEEPSAKE_REDIS_CLUSTER" $values.redis.cluster }}
{{- $_ := set .settings (printf "KEEPSAKE_%s_DRAIN" (upper .role)) (printf "%vs" $own.drainSeconds) }}
{{- $_ := set .secrets "DATABASE_URL" $values.database.url }}
{{- $_ := set .secrets "REDIS_URL" $values.redis.url }}
{{- $_ := set . "container" (include "keepsake.container" . | fromYaml) -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "keepsake.metadata" . | nindent 2 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- include "keepsake.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "keepsake.labels" . | nindent 8 }}
      annotations: {{ toJson $own.podAnnotations }}
    spec:
      # The last seconds are for handing jobs back and sending telemetry.
      terminationGracePeriodSeconds: {{ add $own.pauseSeconds $own.drainSeconds 10 }}
      nodeSelector: {{ toJson $own.nodeSelector }}
      tolerations: {{ toJson $own.tolerations }}
      affinity: {{ toJson $own.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "keepsake.selector" . | nindent 14 }}
      {{- include "keepsake.pod" . | nindent 6 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "keepsake.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ $own.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "keepsake.selector" . | nindent 6 }}
{{- end }}

{{- define "keepsake.container" -}}
{{- $own := get .root.Values .role -}}
command: [{{ .command }}]
resources: {{ toJson $own.resources }}
ports:
  {{- range $name, $port := $own.ports }}
  - { name: {{ $name }}, containerPort: {{ $port }} }
  {{- end }}
envFrom:
  {{- range .root.Values.secretSettings }}
  - secretRef: { name: {{ quote . }} }
  {{- end }}
startupProbe: {{ merge (dict "periodSeconds" 2 "timeoutSeconds" 2 "failureThreshold" 90) .probe | toJson }}
readinessProbe: {{ merge (dict "periodSeconds" 5 "timeoutSeconds" 3 "failureThreshold" 3) .probe | toJson }}
livenessProbe: {{ merge (dict "periodSeconds" 10 "timeoutSeconds" 5 "failureThreshold" 6) .probe | toJson }}
lifecycle:
  preStop:
    sleep: { seconds: {{ $own.pauseSeconds }} }
{{- end }}
