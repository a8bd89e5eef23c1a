{{- range $role := list "gateway" "writer" }}
{{- $own := get $.Values $role }}
{{- $service := dict "root" $ "role" $role }}
{{- if not $own.autoscaling.enabled }}
{{- else if dig "keda" "prometheusUrl" "" $own }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "keepsake.metadata" $service | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "keepsake.name" $service }}
  minReplicaCount: {{ $own.replicas }}
  maxReplicaCount: {{ $own.autoscaling.maxReplicas }}
  triggers:
    {{- range $lane, $jobs := $own.keda.jobsPerWriter }}
    - type: prometheus
      name: {{ $lane }}
      metadata:
        serverAddress: {{ quote $own.keda.prometheusUrl }}
        threshold: {{ toJson $jobs | quote }}
        query: >-
          sum(max by (state) (keepsake_jobs{namespace="{{ $.Release.Namespace }}", lane="{{ $lane }}", state=~"due|running"}))
    {{- end }}
{{- else }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "keepsake.metadata" $service | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "keepsake.name" $service }}
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $own.autoscaling.cpuPercent }} }
{{- end }}
{{- end }}
