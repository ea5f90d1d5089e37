{{- /* The mode of each group of namespaces. A label with any other value counts as off, also under a default mode. */}}
{{- $modes := dict "convert" "convert" "convert-pods" "convert-pods" "enforce" "enforce" "warn" "warn" }}
{{- if ne (.Values.defaultMode | default "off") "off" }}
{{- $_ := set $modes "default" .Values.defaultMode }}
{{- end -}}
# Mutating configurations are called in the order of their names. This one comes before the injectors,
# and asks those that can to inject a native sidecar.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: 00-native-sidecars-early
  {{- include "native-sidecars.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- range $group, $mode := $modes }}
  {{- if hasPrefix "convert" $mode }}
  {{- include "native-sidecars.webhook" (dict "root" $ "group" $group "name" "prepare-pods" "resources" "pods" "path" "/prepare") | nindent 2 }}
  {{- end }}
  {{- end }}
---
# This one comes after the injectors. Jobs and CronJobs come here in every mode, so that an update to one that was
# once rewritten still applies, and since only a mutating webhook sees a misplaced restartPolicy.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: zz-native-sidecars
  {{- include "native-sidecars.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- $late := dict "root" $ "reinvocationPolicy" "IfNeeded" }}
  {{- range $group, $mode := $modes }}
  {{- $common := dict "group" $group "path" (print "/mutate/" $mode) }}
  {{- include "native-sidecars.webhook" (merge (dict "name" "mutate-jobs" "resources" "jobs") $common $late) | nindent 2 }}
  {{- if hasPrefix "convert" $mode }}
  {{- include "native-sidecars.webhook" (merge (dict "name" "mutate-pods" "resources" "pods") $common $late) | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- $off := dict "name" "mutate-jobs" "resources" "jobs" "group" "off" "path" "/mutate/off" "operations" "UPDATE" }}
  {{- $converted := dict "conditionName" "was-converted" "condition" (include "native-sidecars.wasConverted" .) }}
  {{- include "native-sidecars.webhook" (merge $off $converted $late) | nindent 2 }}
---
# The Pod webhooks have a side effect: an Event on the Job of a Pod that will hang.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: native-sidecars
  {{- include "native-sidecars.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- range $group, $mode := $modes }}
  {{- $policy := ternary "Ignore" $.Values.failurePolicy.default (eq $mode "warn") }}
  {{- $common := dict "root" $ "group" $group "path" (print "/validate/" $mode) "failurePolicy" $policy }}
  {{- $jobs := dict "name" "validate-jobs" "resources" "jobs" }}
  {{- if eq $mode "enforce" }}
  {{- $isAuthored := include "native-sidecars.isAuthored" $ }}
  {{- $authored := dict "name" "validate-templates" "failurePolicy" $.Values.failurePolicy.enforce "conditionName" "new-template-with-no-controller" "condition" $isAuthored }}
  {{- include "native-sidecars.webhook" (merge $authored $jobs $common) | nindent 2 }}
  {{- $jobs = merge (dict "conditionName" "same-template-or-controller" "condition" (printf "!(%s)" $isAuthored)) $jobs }}
  {{- end }}
  {{- include "native-sidecars.webhook" (merge $jobs $common) | nindent 2 }}
  {{- include "native-sidecars.webhook" (merge (dict "name" "validate-pods" "resources" "pods" "sideEffects" "NoneOnDryRun") $common) | nindent 2 }}
  {{- end }}
