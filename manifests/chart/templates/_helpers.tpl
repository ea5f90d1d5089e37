{{/* Names are fixed: a cluster has one installation, and the order of webhook calls depends on them. */}}

{{- define "native-sidecars.selector" -}}
app.kubernetes.io/name: native-sidecars
{{- end }}

{{- define "native-sidecars.labels" -}}
{{ include "native-sidecars.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "native-sidecars.metadata" -}}
name: native-sidecars
namespace: {{ .Release.Namespace }}
labels:
  {{- include "native-sidecars.labels" . | nindent 2 }}
{{- end }}

{{/* A values file gives an all-digit tag as a float, which would be printed with an exponent. */}}
{{- define "native-sidecars.image" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ kindIs "string" $tag | ternary $tag (int64 $tag) }}
{{- end }}
{{- end }}

{{/* The Secret to mount. Empty when the server keeps its own certificate. */}}
{{- define "native-sidecars.mountedSecret" -}}
{{- if eq .Values.certificate.source "cert-manager" -}}
native-sidecars-serving
{{- else if eq .Values.certificate.source "secret" -}}
{{ required "certificate.source=secret needs certificate.secretName" .Values.certificate.secretName }}
{{- end }}
{{- end }}

{{- define "native-sidecars.podAnnotations" -}}
# The config file. In a ConfigMap, a mistake in it would also stop every old replica that restarts.
native-sidecars/config: {{ include "native-sidecars.config" . | quote }}
{{- with .Values.podAnnotations }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "native-sidecars.configVolume" -}}
- name: config
  downwardAPI:
    items:
      - path: config.yaml
        fieldRef:
          fieldPath: metadata.annotations['native-sidecars/config']
{{- end }}

{{/* What the webhook's container and the watcher's have in common. More volume mounts may follow. */}}
{{- define "native-sidecars.container" -}}
image: {{ include "native-sidecars.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
readinessProbe:
  httpGet:
    path: /readyz
    port: metrics
  periodSeconds: 2
  timeoutSeconds: 3
livenessProbe:
  httpGet:
    path: /healthz
    port: metrics
  timeoutSeconds: 5
  failureThreshold: 6
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - name: config
    mountPath: /etc/native-sidecars/config
    readOnly: true
{{- end }}
