{{- $own := .Values.writer }}
{{- $settings := dict "KEEPSAKE_WRITER_ADDR" (printf "%s:%v" .Values.listenAddress $own.ports.grpc) }}
{{- $mounts := dict }}
{{- $probe := dict "grpc" (dict "port" $own.ports.grpc) }}

{{- with .Values.mutualTls.writerSecret }}
{{- $_ := set $mounts "stream" (dict "secretName" .) }}
{{- $_ := set $settings "KEEPSAKE_WRITER_CLIENT_CA" "/etc/keepsake/stream/ca.crt" }}
{{- $_ := set $settings "KEEPSAKE_WRITER_TLS_CERT" "/etc/keepsake/stream/tls.crt" }}
{{- $_ := set $settings "KEEPSAKE_WRITER_TLS_KEY" "/etc/keepsake/stream/tls.key" }}
{{- /* The kubelet has no certificate to show. */}}
{{- $probe = dict "tcpSocket" (dict "port" $own.ports.grpc) }}
{{- end }}

{{- $writer := dict "root" . "role" "writer" "command" "memory-writer" "probe" $probe
  "settings" $settings "secrets" dict "mounts" $mounts }}
{{ include "keepsake.deployment" $writer }}
---
# Headless, so that each gateway finds every writer and keeps a stream to it.
apiVersion: v1
kind: Service
metadata: {{- include "keepsake.metadata" $writer | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "keepsake.selector" $writer | nindent 4 }}
  ports:
    - { name: grpc, port: {{ $own.ports.grpc }}, targetPort: grpc }
