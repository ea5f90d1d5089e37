{{/*
The watcher's values, as YAML. `helm upgrade --reuse-values` takes the defaults from the installed chart too, and
that may have none for the watcher. So the defaults of values.yaml are repeated here.
*/}}
{{- define "native-sidecars.watcher" -}}
{{- $watcher := dict "enabled" true "finish" false "delaySeconds" 60 "afterSeconds" 600 "podsPerSecond" 10 "replicas" 1 }}
{{- $_ := set $watcher "resources" (dict "requests" (dict "cpu" "50m" "memory" "192Mi") "limits" (dict "memory" "512Mi")) }}
{{- $watcher = merge $watcher (dict "inspect" false "inspectSeconds" 300 "inspectImage" "docker.io/library/busybox:1.37.0") }}
{{- range $key, $value := .Values.watcher }}
{{- $_ := set $watcher $key $value }}
{{- end }}
{{- toYaml $watcher }}
{{- end }}

{{/* A name of its own, since the webhook's Service and Deployment select every Pod that has theirs. */}}
{{- define "native-sidecars.watcherSelector" -}}
app.kubernetes.io/name: native-sidecars-watcher
{{- end }}

{{- define "native-sidecars.watcherLabels" -}}
{{ include "native-sidecars.watcherSelector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "native-sidecars.watcherMetadata" -}}
name: native-sidecars-watcher
namespace: {{ .Release.Namespace }}
labels:
  {{- include "native-sidecars.watcherLabels" . | nindent 2 }}
{{- end }}

{{/*
A role, and its binding to the watcher's account. Takes root, name and, for a Role in place of a ClusterRole, namespace.
The role's rules must follow.
*/}}
{{- define "native-sidecars.watcherRole" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "native-sidecars.watcherRoleMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: native-sidecars-watcher
    namespace: {{ .root.Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "native-sidecars.watcherRoleMetadata" . | nindent 2 }}
{{- end }}

{{- define "native-sidecars.watcherRoleMetadata" -}}
name: {{ .name }}
{{- with .namespace }}
namespace: {{ . }}
{{- end }}
labels:
  {{- include "native-sidecars.watcherLabels" .root | nindent 2 }}
{{- end }}

{{/*
Not empty if the policy or its binding, whichever kind is given, was applied by itself for the command `finish`.
Helm would refuse to install over an object that it does not own, so the chart leaves that one in place.
*/}}
{{- define "native-sidecars.isInstalledByHand" -}}
{{- with lookup "admissionregistration.k8s.io/v1" . "" "native-sidecars-hold-phase" }}
{{- if not (get (.metadata.annotations | default dict) "meta.helm.sh/release-name") }}true{{ end }}
{{- end }}
{{- end }}
