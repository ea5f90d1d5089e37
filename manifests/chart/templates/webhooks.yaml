{{- if include "native-sidecars.hasWebhook" . }}
{{- /* The mode of each group of namespaces. A label with any other value counts as off, also under a default mode. */}}
{{- $modes := dict "convert" "convert" "convert-pods" "convert-pods" "enforce" "enforce" "warn" "warn" }}
{{- if ne (.Values.defaultMode | default "off") "off" }}
{{- $_ := set $modes "default" .Values.defaultMode }}
{{- end }}

{{- /* The conditions that keep from each webhook what it could neither change nor fault. */}}
{{- $template := include "native-sidecars.template" "object" }}
{{- $wasConverted := include "native-sidecars.wasConverted" . }}
{{- $notSkipped := include "native-sidecars.isNotSkipped" $template }}
{{- $completes := "has(object.spec.restartPolicy) && object.spec.restartPolicy != 'Always'" }}
{{- $inScope := list (include "native-sidecars.isNotSkipped" "object") (include "native-sidecars.isOursToJudge" (include "native-sidecars.config" . | fromYaml)) }}
{{- $mutatePods := dict "condition" "in-scope" "when" (prepend $inScope $completes) }}
{{- $validatePods := $mutatePods }}
{{- $early := dict "prepare-pods" $mutatePods }}
{{- $mutateJobs := dict "condition" "in-scope" "when" (list (print $notSkipped " ||\n" $wasConverted)) }}

{{- /* These can change a result: a webhook that was passed over is not called again for a later injector's container. */}}
{{- if .Values.skipPlainPods }}
{{- $mayChange := include "native-sidecars.needsLatePass" . }}
{{- $mayReject := include "native-sidecars.mayBeRejected" . }}
{{- $mayChangeTemplate := print (include "native-sidecars.mayBeChanged" $template) " ||\n" $wasConverted }}
{{- /* `doctor` knows the setting by the name not-plain. */}}
{{- $mutatePods = dict "condition" "not-plain" "when" (concat (list $completes $mayChange) $inScope) }}
{{- $validatePods = dict "condition" "not-plain" "when" (concat (list $completes $mayReject) $inScope) }}
{{- $mutateJobs = dict "condition" "not-plain" "when" (prepend $mutateJobs.when $mayChangeTemplate) }}
{{- /* prepare-pods sorts first, since the switches that the others set would look like a request. */}}
{{- $asks := print (include "native-sidecars.asksForInjector" .) " ||\n" (include "native-sidecars.hasCheckedSidecar" .) }}
{{- $early = dict "prepare-pods" (dict "condition" "may-meet-injector" "when" (concat (list $completes $asks) $inScope)) }}
{{- /* A condition cannot read the namespace, so each label with which it asks for an injector has a webhook. */}}
{{- $rest := concat (list $completes (printf "!(%s)" $asks)) $inScope }}
{{- range $name, $selector := dict
  "istio-injection" (list (dict "key" "istio-injection" "operator" "In" "values" (list "enabled")))
  "istio-revision" (list (dict "key" "istio-injection" "operator" "DoesNotExist") (dict "key" "istio.io/rev" "operator" "Exists"))
  "app-mesh" (list (dict "key" "appmesh.k8s.aws/sidecarInjectorWebhook" "operator" "Exists"))
  "juicefs" (list (dict "key" "juicefs.com/enable-injection" "operator" "Exists"))
  "kuma" (list (dict "key" "kuma.io/sidecar-injection" "operator" "Exists"))
  "osm" (list (dict "key" "openservicemesh.io/monitored-by" "operator" "Exists")) }}
{{- $_ := set $early (print "prepare-pods-" $name) (dict "condition" "not-yet-prepared" "when" $rest "namespaces" $selector) }}
{{- end }}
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
  {{- range $name, $when := $early }}
  {{- include "native-sidecars.webhook" (merge (dict "root" $ "group" $group "name" $name "resources" "pods" "path" "/prepare") $when) | nindent 2 }}
  {{- end }}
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
  {{- include "native-sidecars.webhook" (merge (dict "name" "mutate-jobs" "resources" "jobs") $mutateJobs $common $late) | nindent 2 }}
  {{- if hasPrefix "convert" $mode }}
  {{- include "native-sidecars.webhook" (merge (dict "name" "mutate-pods" "resources" "pods") $mutatePods $common $late) | nindent 2 }}
  {{- end }}
  {{- end }}
  {{- $off := dict "name" "mutate-jobs" "resources" "jobs" "group" "off" "path" "/mutate/off" "operations" "UPDATE" }}
  {{- $converted := dict "condition" "was-converted" "when" (list $wasConverted) }}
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
  {{- $jobs := dict "name" "validate-jobs" "resources" "jobs" "condition" "in-scope" "when" (list $notSkipped) }}
  {{- if eq $mode "enforce" }}
  {{- $isAuthored := include "native-sidecars.isAuthored" $ }}
  {{- $authored := dict "name" "validate-templates" "failurePolicy" $.Values.failurePolicy.enforce "condition" "new-template-with-no-controller" "when" (list $notSkipped $isAuthored) }}
  {{- include "native-sidecars.webhook" (merge $authored $jobs $common) | nindent 2 }}
  {{- $jobs = merge (dict "condition" "same-template-or-controller" "when" (list $notSkipped (printf "!(%s)" $isAuthored))) $jobs }}
  {{- end }}
  {{- include "native-sidecars.webhook" (merge $jobs $common) | nindent 2 }}
  {{- include "native-sidecars.webhook" (merge (dict "name" "validate-pods" "resources" "pods" "sideEffects" "NoneOnDryRun") $validatePods $common) | nindent 2 }}
  {{- end }}
{{- end }}
