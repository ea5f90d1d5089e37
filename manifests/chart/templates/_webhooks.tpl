{{- define "native-sidecars.configurationMetadata" -}}
labels:
  {{- include "native-sidecars.labels" . | nindent 2 }}
annotations:
  # AKS would rewrite the namespace selectors, and the next server-side apply would conflict with that.
  admissions.enforcer/disabled: "true"
  {{- if eq .Values.certificate.source "cert-manager" }}
  cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/native-sidecars
  {{- end }}
{{- end }}

{{/*
One webhook. Takes root, name, path, resources (pods or jobs) and group (a mode, or "default" for namespaces with no
label), when (a list of CEL that must all hold) and condition (a name for that), and optionally operations,
namespaces (more selector expressions), failurePolicy, sideEffects and reinvocationPolicy.
*/}}
{{- define "native-sidecars.webhook" -}}
{{- $values := .root.Values -}}
- name: {{ .name }}.{{ .group }}.native-sidecars
  admissionReviewVersions: [v1]
  clientConfig:
    service:
      name: native-sidecars
      namespace: {{ .root.Release.Namespace }}
      path: {{ .path }}
      port: 443
    {{- if eq $values.certificate.source "secret" }}
    caBundle: {{ required "certificate.source=secret needs certificate.caBundle" $values.certificate.caBundle | b64enc }}
    {{- end }}
  failurePolicy: {{ .failurePolicy | default "Ignore" }}
  sideEffects: {{ .sideEffects | default "None" }}
  timeoutSeconds: 3
  {{- with .reinvocationPolicy }}
  reinvocationPolicy: {{ . }}
  {{- end }}
  namespaceSelector:
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: {{ include "native-sidecars.excluded" .root }}
      - key: native-sidecars/mode
      {{- if eq .group "default" }}
        operator: DoesNotExist
      - key: kubernetes.azure.com/managedby
        operator: NotIn
        values: [aks]
      {{- else if ne .group "off" }}
        operator: In
        values: [{{ .group }}]
      {{- else }}
        operator: NotIn
        values: [convert, convert-pods, enforce, warn]
      {{- if ne ($values.defaultMode | default "off") "off" }}
      - key: native-sidecars/mode
        operator: Exists
      {{- end }}
      {{- end }}
      {{- with .namespaces }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
  rules:
  {{- if eq .resources "pods" }}
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods]
      operations: [CREATE]
      scope: Namespaced
  {{- else }}
    - apiGroups: [batch]
      apiVersions: [v1]
      resources: [jobs, cronjobs]
      operations: [{{ .operations | default "CREATE, UPDATE" }}]
      scope: Namespaced
  {{- end }}
  {{- /* The API server evaluates every condition of a list. Within a single one, it stops at the first false term. */}}
  matchConditions:
    - name: {{ .condition }}
      expression: |-
        {{- printf "(%s)" (join ") &&\n(" .when) | nindent 8 }}
{{- end }}

{{/* Empty if the watcher is installed alone. With `--reuse-values`, the value may be missing. */}}
{{- define "native-sidecars.hasWebhook" -}}
{{- if ne (toString (.Values.webhook).enabled) "false" }}true{{ end }}
{{- end }}

{{/* The namespaces that are never matched, as JSON. */}}
{{- define "native-sidecars.excluded" -}}
{{ concat (list "kube-system" .Release.Namespace) (.Values.excludedNamespaces | default list) | uniq | toJson }}
{{- end }}

{{/*
Fails the upgrade that would take the webhook away from a converted CronJob, whose source could then no longer be
applied. `helm template` sees no cluster, and so never fails here.
*/}}
{{- define "native-sidecars.refuseToStrandCronJobs" -}}
{{- if lookup "apps/v1" "Deployment" .Release.Namespace "native-sidecars" }}
{{- range (lookup "batch/v1" "CronJob" "" "").items }}
{{- if dig "spec" "jobTemplate" "spec" "template" "metadata" "annotations" "native-sidecars/converted" "" . }}
{{- fail (printf "CronJob %s/%s is stored converted, and without the webhook its source could not be applied again. Before webhook.enabled=false, change the mode convert to convert-pods, and run: native-sidecars revert -A --write" .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
