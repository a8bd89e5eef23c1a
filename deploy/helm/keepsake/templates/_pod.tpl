{{/*
A pod's spec, under the restricted profile. Beside root and role it takes
  settings:  variables, by name
  secrets:   variables that refer to a Secret's key
  mounts:    Secrets to mount under /etc/keepsake, by folder
  container: the container's own fields
*/}}
{{- define "keepsake.pod" -}}
{{- $values := .root.Values }}
{{- $settings := deepCopy .settings }}
{{- $mounts := deepCopy .mounts }}
{{- if $values.database.ca.name }}
{{- $_ := set $settings "PGSSLMODE" "verify-full" }}
{{- $_ := set $settings "PGSSLROOTCERT" "/etc/keepsake/database/ca.crt" }}
{{- /* This key alone: the Secret may also hold the authority's private key. */}}
{{- $items := list (dict "key" $values.database.ca.key "path" "ca.crt") }}
{{- $_ := set $mounts "database" (dict "secretName" $values.database.ca.name "items" $items) }}
{{- end }}
{{- $settings = mergeOverwrite $settings $values.settings (dig .role "settings" dict $values.AsMap) -}}
automountServiceAccountToken: false
# Or a Service's variables, such as KEEPSAKE_GATEWAY_PORT, would mix with the settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: { type: RuntimeDefault }
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
containers:
  - name: {{ .role }}
    image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
    imagePullPolicy: {{ $values.image.pullPolicy }}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    {{- toYaml .container | nindent 4 }}
    env:
      {{- /* Helm reads numbers as floats, and only toJson prints a large one in full. */}}
      {{- range $name, $value := $settings }}
      - name: {{ quote $name }}
        value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
      {{- end }}
      {{- range $name, $key := .secrets }}
      {{- if $key.name }}
      - name: {{ $name }}
        valueFrom: { secretKeyRef: {{ toJson $key }} }
      {{- end }}
      {{- end }}
    volumeMounts:
      # A large export is spooled here.
      - { name: tmp, mountPath: /tmp }
      {{- range $folder, $_ := $mounts }}
      - { name: {{ $folder }}, mountPath: /etc/keepsake/{{ $folder }}, readOnly: true }
      {{- end }}
volumes:
  - { name: tmp, emptyDir: {} }
  {{- range $folder, $secret := $mounts }}
  - name: {{ $folder }}
    secret: {{ merge (dict "defaultMode" 0440) $secret | toJson }}
  {{- end }}
{{- end }}
