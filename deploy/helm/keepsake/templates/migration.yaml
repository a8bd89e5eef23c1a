{{- if .Values.migration.enabled }}
{{- $own := .Values.migration }}
{{- $migrate := dict "root" . "role" "migrate" "mounts" dict
  "settings" (dict "KEEPSAKE_SERVICE_ROLE" $own.serviceRole)
  "secrets" (dict "DATABASE_URL" $own.ownerUrl "KEEPSAKE_SERVICE_PASSWORD" $own.servicePassword)
  "container" (dict "command" (list "keepsake" "migrate") "resources" $own.resources) }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "keepsake.metadata" $migrate | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 4
  template:
    metadata:
      labels: {{- include "keepsake.labels" $migrate | nindent 8 }}
    spec:
      restartPolicy: Never
      nodeSelector: {{ toJson .Values.writer.nodeSelector }}
      tolerations: {{ toJson .Values.writer.tolerations }}
      {{- include "keepsake.pod" $migrate | nindent 6 }}
{{- end }}
