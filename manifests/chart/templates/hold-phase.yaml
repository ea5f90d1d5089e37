{{- $finish := (include "native-sidecars.watcher" . | fromYaml).finish }}
{{- if and $finish (semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- fail (printf "watcher.finish needs Kubernetes 1.30 or later, for the admission policy that holds a finished Pod's phase. This is %s" .Capabilities.KubeVersion.Version) }}
{{- end }}
{{- /* The command `finish` needs the policy too, so it is installed wherever the cluster is known to have the kind. */}}
{{- if or $finish (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy") }}
{{- if not (include "native-sidecars.isInstalledByHand" "ValidatingAdmissionPolicy") -}}
# A Pod is finished by setting its phase. Until the kubelet has seen that, it may write `Running` again, and the Job
# then runs the same work twice. This policy refuses those writes. It needs Kubernetes 1.30, and nothing else of ours.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: native-sidecars-hold-phase
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    # The status of every other Pod is written without a look at this policy.
    objectSelector:
      matchExpressions:
        - key: native-sidecars/finished
          operator: Exists
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/status]
        operations: [UPDATE]
  variables:
    - name: mark
      expression: object.metadata.?labels[?'native-sidecars/finished'].orValue('')
    # A Pod that was made from a finished one has the mark from the start. It is free to run, and to end in the other phase.
    - name: isCopied
      expression: |-
        oldObject.metadata.?labels[?'native-sidecars/finished'].orValue('') == variables.mark &&
        !(variables.mark in ['Succeeded', 'Failed'] && oldObject.?status.?phase.orValue('') == variables.mark)
  validations:
    - expression: variables.mark == '' || variables.isCopied || object.?status.?phase.orValue('') == variables.mark
      message: this Pod was finished by native-sidecars, and keeps its phase while its helpers stop
{{- end }}
{{- if not (include "native-sidecars.isInstalledByHand" "ValidatingAdmissionPolicyBinding") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: native-sidecars-hold-phase
  labels:
    {{- include "native-sidecars.labels" . | nindent 4 }}
spec:
  policyName: native-sidecars-hold-phase
  validationActions: [Deny]
{{- end }}
{{- end }}
