{{- $own := .Values.gateway }}
{{- $writers := include "keepsake.name" (dict "root" . "role" "writer") }}
{{- $scheme := empty .Values.mutualTls.writerSecret | ternary "http" "https" }}
{{- $settings := dict
  "KEEPSAKE_GRPC_ADDR" (printf "%s:%v" .Values.listenAddress $own.ports.grpc)
  "KEEPSAKE_HTTP_ADDR" (printf "%s:%v" .Values.listenAddress $own.ports.http)
  "KEEPSAKE_WRITER_URL" (printf "%s://%s.%s.svc:%v" $scheme $writers .Release.Namespace .Values.writer.ports.grpc) }}
{{- $mounts := dict }}
{{- $probe := dict "grpc" (dict "port" $own.ports.grpc) }}

{{- with $own.tlsSecret }}
{{- $_ := set $mounts "tls" (dict "secretName" .) }}
{{- $_ := set $settings "KEEPSAKE_TLS_CERT" "/etc/keepsake/tls/tls.crt" }}
{{- $_ := set $settings "KEEPSAKE_TLS_KEY" "/etc/keepsake/tls/tls.key" }}
{{- /* The kubelet's gRPC probe does not speak TLS. */}}
{{- $probe = dict "httpGet" (dict "scheme" "HTTPS" "port" $own.ports.http "path" "/healthz") }}
{{- end }}

{{- if ne (empty .Values.mutualTls.gatewaySecret) (empty .Values.mutualTls.writerSecret) }}
{{- fail "mutualTls needs both gatewaySecret and writerSecret" }}
{{- end }}
{{- with .Values.mutualTls.gatewaySecret }}
{{- $_ := set $mounts "stream" (dict "secretName" .) }}
{{- $_ := set $settings "KEEPSAKE_WRITER_CA" "/etc/keepsake/stream/ca.crt" }}
{{- $_ := set $settings "KEEPSAKE_WRITER_CLIENT_CERT" "/etc/keepsake/stream/tls.crt" }}
{{- $_ := set $settings "KEEPSAKE_WRITER_CLIENT_KEY" "/etc/keepsake/stream/tls.key" }}
{{- end }}

{{- $gateway := dict "root" . "role" "gateway" "command" "chat-gateway" "probe" $probe
  "settings" $settings "secrets" (dict "KEEPSAKE_API_KEY" $own.apiKey) "mounts" $mounts }}
{{ include "keepsake.deployment" $gateway }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "keepsake.metadata" $gateway | nindent 2 }}
  annotations: {{ toJson $own.service.annotations }}
spec:
  type: {{ $own.service.type }}
  selector: {{- include "keepsake.selector" $gateway | nindent 4 }}
  ports:
    - { name: grpc, port: {{ $own.ports.grpc }}, targetPort: grpc }
    - { name: http, port: {{ $own.ports.http }}, targetPort: http }
---
# For gRPC clients that spread their calls over the gateways themselves.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "keepsake.name" $gateway }}-headless
  labels: {{- include "keepsake.labels" $gateway | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "keepsake.selector" $gateway | nindent 4 }}
  ports:
    - { name: grpc, port: {{ $own.ports.grpc }}, targetPort: grpc }
