{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $role := list "gateway" "writer" }}
{{- $service := dict "root" $ "role" $role }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "keepsake.metadata" $service | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "keepsake.selector" $service | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - from: {{ toJson $policy.scrapers }}
      ports: [{ port: metrics }]
    {{- if eq $role "gateway" }}
    - from: {{ toJson $policy.clients }}
      ports: [{ port: grpc }, { port: http }]
    {{- else }}
    - from:
        - podSelector:
            matchLabels: {{- include "keepsake.selector" (dict "root" $ "role" "gateway") | nindent 14 }}
      ports: [{ port: grpc }]
    {{- end }}
  {{- with $policy.egress }}
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    {{- if eq $role "gateway" }}
    - to:
        - podSelector:
            matchLabels: {{- include "keepsake.selector" (dict "root" $ "role" "writer") | nindent 14 }}
      ports: [{ port: {{ $.Values.writer.ports.grpc }} }]
    {{- end }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
