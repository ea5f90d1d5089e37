{{- /* After `helm upgrade --reuse-values` from an older chart there is no such value. */}}
{{- $dashboard := .Values.dashboard | default dict }}
{{- if $dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  # Not native-sidecars, which is the name of a namespace's config.
  name: native-sidecars-dashboard
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
    {{- $dashboard.labels | default (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
  {{- with $dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  native-sidecars.json: |
    {{- .Files.Get "dashboard.json" | trim | nindent 4 }}
{{- end }}
