{{/* These take a dict of root, the chart's context, and role: gateway, writer or migrate. */}}

{{- define "keepsake.name" -}}
{{ .root.Release.Name | trunc 46 | trimSuffix "-" }}-{{ .role }}
{{- end }}

{{- define "keepsake.selector" -}}
app.kubernetes.io/name: keepsake
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .role }}
{{- end }}

{{- define "keepsake.labels" -}}
{{ include "keepsake.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "keepsake.metadata" -}}
name: {{ include "keepsake.name" . }}
labels: {{- include "keepsake.labels" . | nindent 2 }}
{{- end }}
