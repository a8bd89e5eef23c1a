{{- $monitoring := dict "root" . "role" "monitoring" }}
{{- $metadata := include "keepsake.metadata" $monitoring | fromYaml }}
{{- $_ := merge $metadata.labels .Values.monitoring.labels }}
{{- if .Values.monitoring.operator }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keepsake
      app.kubernetes.io/instance: {{ quote .Release.Name }}
  podMetricsEndpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
{{- $_ := set $metadata.labels "grafana_dashboard" "1" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ toJson $metadata }}
data:
  keepsake.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
