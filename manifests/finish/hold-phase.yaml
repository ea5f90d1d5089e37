# Made from manifests/chart by scripts/render-manifests.js. Do not edit.
# A Pod is finished by setting its phase. Until the kubelet has seen that, it may write `Running` again, and the Job
# then runs the same work twice. This policy refuses those writes. It needs Kubernetes 1.30, and nothing else of ours.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: native-sidecars-hold-phase
  labels:
    app.kubernetes.io/name: native-sidecars
    app.kubernetes.io/version: "0.1.0"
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: native-sidecars-hold-phase
  labels:
    app.kubernetes.io/name: native-sidecars
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: native-sidecars-hold-phase
  validationActions: [Deny]
