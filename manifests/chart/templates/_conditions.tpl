{{/* CEL for the webhooks' matchConditions. Where one takes an argument, it is the CEL for a Pod or a Pod template. */}}

{{/* The Pod template of the Job or CronJob in the given variable. */}}
{{- define "native-sidecars.template" -}}
(request.kind.kind == 'CronJob' ? {{ . }}.spec.jobTemplate : {{ . }}).spec.template
{{- end }}

{{- define "native-sidecars.wasConverted" -}}
request.operation == 'UPDATE' &&
{{ include "native-sidecars.template" "oldObject" }}
  .?metadata.?annotations[?'native-sidecars/converted'].hasValue()
{{- end }}

{{- define "native-sidecars.isAuthored" -}}
!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)) &&
(request.operation == 'CREATE' ||
  {{ include "native-sidecars.template" "object" }} !=
  {{ include "native-sidecars.template" "oldObject" }})
{{- end }}

{{- define "native-sidecars.isNotSkipped" -}}
{{ . }}.?metadata.?annotations[?'native-sidecars/skip'].orValue('') != 'true'
{{- end }}

{{- define "native-sidecars.isAnnotated" -}}
{{ . }}.?metadata.?annotations.orValue({})
  .exists(key, key.startsWith('native-sidecars/'))
{{- end }}

{{/*
False for a Pod of a busy controller that we skip, unless the config replaces that policy. Takes the config.
One with an annotation of ours is still sent, so that it can be told that the annotation has no effect.
*/}}
{{- define "native-sidecars.isOursToJudge" -}}
{{- $labels := dict
  "Argo Workflows" "workflows.argoproj.io/workflow"
  "Tekton" "tekton.dev/taskRun"
  "GitLab Runner" "job.runner.gitlab.com/pod"
  "Jenkins" "kubernetes.jenkins.io/controller"
  "Prow" "created-by-prow"
  "Actions Runner Controller" "actions-ephemeral-runner"
  "Buildkite" "buildkite.com/job-uuid"
  "Katib" "katib.kubeflow.org/trial"
  "KubeVirt" "kubevirt.io"
  "KubeRay" "ray.io/is-ray-node" }}
{{- range (. | default dict).controllers }}
{{- $_ := unset $labels (toString .name) }}
{{- end -}}
!object.metadata.?labels.orValue({}).exists(key, key in {{ values $labels | sortAlpha | toJson }}) ||
{{ include "native-sidecars.isAnnotated" "object" }}
{{- end }}

{{/* True if the Pod has a label or annotation in the domain of an injector that we know. */}}
{{- define "native-sidecars.asksForInjector" -}}
{{- $domains := list
  "agent.datadoghq.com" "appmesh.k8s.aws" "azure.workload.identity" "banzaicloud.io" "consul.hashicorp.com" "dapr.io"
  "gke-gcsfuse" "istio.io" "kuma.io" "linkerd.io" "netbird.io" "openbao.org" "openservicemesh.io" "opentelemetry.io"
  "org.infisical.com" "telegraf.influxdata.com" "vault.hashicorp.com" }}
{{- $asks := printf "key.matches('(%s)/')" (join "|" $domains | replace "." "[.]") -}}
[object.metadata.?labels, object.metadata.?annotations].exists(keys, keys.orValue({}).exists(key,
  {{ $asks }}))
{{- end }}

{{/*
True if a sidecar that we moved has a check that a mesh could block, even one that nothing here asks for. A startup
probe or postStart hook would wait for a proxy that starts later, and Consul opens HTTP probes of regular containers only.
*/}}
{{- define "native-sidecars.hasCheckedSidecar" -}}
object.metadata.?annotations[?'native-sidecars/converted'].hasValue() &&
object.spec.?initContainers.orValue([]).exists(container,
  (has(container.startupProbe) || container.?lifecycle.?postStart.hasValue() ||
    container.?livenessProbe.?httpGet.hasValue() || container.?readinessProbe.?httpGet.hasValue()) &&
  container.name in object.metadata.annotations['native-sidecars/converted'].split(','))
{{- end }}

{{- define "native-sidecars.hasOneContainer" -}}
size({{ . }}.spec.?containers.orValue([])) == 1 && !has({{ . }}.spec.containers[0].restartPolicy)
{{- end }}

{{/* True if a converted Pod has one regular container, and the sidecars that we moved have their policy and come last. */}}
{{- define "native-sidecars.staysConverted" -}}
object.metadata.?annotations[?'native-sidecars/converted'].hasValue() &&
{{ include "native-sidecars.hasOneContainer" "object" }} &&
object.spec.?initContainers.orValue([])
  .map(container, container.?restartPolicy.orValue('') == 'Always' ? ',' + container.name : ' ').join()
  .endsWith(',' + object.metadata.annotations['native-sidecars/converted'])
{{- end }}

{{/* False where there is one regular container, and every init container is a sidecar already. */}}
{{- define "native-sidecars.mayHoldHelper" -}}
[{{ . }}].exists(pod,
  !({{ include "native-sidecars.hasOneContainer" "pod" }}) ||
  pod.spec.?initContainers.orValue([]).exists(container, container.?restartPolicy.orValue('') != 'Always'))
{{- end }}

{{- define "native-sidecars.mayBeChanged" -}}
{{ include "native-sidecars.mayHoldHelper" . }} ||
{{ include "native-sidecars.isAnnotated" . }}
{{- end }}

{{/* A sidecar that its author wrote gets the probe that `wait-for` asks for only in the Pod. */}}
{{- define "native-sidecars.needsLatePass" -}}
({{ include "native-sidecars.staysConverted" . }})
? 'native-sidecars/wait-for' in object.metadata.annotations ||
{{ include "native-sidecars.hasCheckedSidecar" . }}
: {{ include "native-sidecars.mayBeChanged" "object" }}
{{- end }}

{{/* Our own record is no reason to validate a Pod. Nor is anything that was judged in the template of its Job. */}}
{{- define "native-sidecars.mayBeRejected" -}}
({{ include "native-sidecars.mayHoldHelper" "object" }} ||
object.metadata.?annotations.orValue({}).exists(key,
  key.startsWith('native-sidecars/') && !(key in ['native-sidecars/converted', 'native-sidecars/original']))) &&
!(object.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion == 'batch/v1' && owner.kind == 'Job') &&
{{ include "native-sidecars.staysConverted" . }})
{{- end }}
