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
label), and optionally operations, condition, conditionName, failurePolicy, sideEffects and reinvocationPolicy.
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
        values: {{ concat (list "kube-system" .root.Release.Namespace) ($values.excludedNamespaces | default list) | uniq | toJson }}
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
  rules:
  {{- if eq .resources "pods" }}
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods]
      operations: [CREATE]
      scope: Namespaced
  matchConditions:
    - name: runs-to-completion
      expression: has(object.spec.restartPolicy) && object.spec.restartPolicy != 'Always'
  {{- else }}
    - apiGroups: [batch]
      apiVersions: [v1]
      resources: [jobs, cronjobs]
      operations: [{{ .operations | default "CREATE, UPDATE" }}]
      scope: Namespaced
  {{- if .condition }}
  matchConditions:
    - name: {{ .conditionName }}
      expression: |-
        {{- .condition | nindent 8 }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* CEL for the Pod template of the Job or CronJob in the given variable. */}}
{{- define "native-sidecars.template" -}}
(request.kind.kind == 'CronJob' ? {{ . }}.spec.jobTemplate : {{ . }}).spec.template
{{- end }}

{{- define "native-sidecars.wasConverted" -}}
{{ include "native-sidecars.template" "oldObject" }}
  .?metadata.?annotations[?'native-sidecars/converted'].hasValue()
{{- end }}

{{- define "native-sidecars.isAuthored" -}}
!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) &&
(request.operation == 'CREATE' ||
  {{ include "native-sidecars.template" "object" }} !=
  {{ include "native-sidecars.template" "oldObject" }})
{{- end }}
