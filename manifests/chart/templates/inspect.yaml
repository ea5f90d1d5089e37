{{- $watcher := include "native-sidecars.watcher" . | fromYaml }}
{{- if $watcher.inspect }}
{{- if not $watcher.enabled }}
{{- fail "watcher.inspect needs watcher.enabled" }}
{{- end }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail (printf "watcher.inspect needs Kubernetes 1.30 or later, for the admission policy that limits what the watcher may add to a Pod. This is %s" .Capabilities.KubeVersion.Version) }}
{{- end -}}
{{ include "native-sidecars.watcherRole" (dict "root" . "name" "native-sidecars-inspect") }}
rules:
  # By itself this is root in any Pod. The policy below limits it to the inspector.
  - apiGroups: [""]
    resources: [pods/ephemeralcontainers]
    verbs: [patch]
  # A Pod that a Service selects may be a server for others.
  - apiGroups: [""]
    resources: [services]
    verbs: [list]
---
# The watcher may add one container at a time, which equals the inspector in every field but its name and target.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: native-sidecars-inspect-only
  labels:
    {{- include "native-sidecars.watcherLabels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods/ephemeralcontainers]
        operations: [UPDATE]
  matchConditions:
    - name: is-the-watcher
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:native-sidecars-watcher'
  variables:
    # The API server itself refuses to change or remove those that were there.
    - name: added
      expression: |-
        object.spec.?ephemeralContainers.orValue([]).filter(one,
          !oldObject.spec.?ephemeralContainers.orValue([]).exists(old, old.name == one.name))
    - name: inspector
      expression: |-
        {
          'image': dyn({{ toJson $watcher.inspectImage }}),
          'imagePullPolicy': dyn('IfNotPresent'),
          'command': dyn(['awk', {{ toJson (.Files.Get "inspector.awk") }}, '{{ int $watcher.inspectSeconds }}']),
          'resources': dyn({}),
          'terminationMessagePath': dyn('/dev/termination-log'),
          'terminationMessagePolicy': dyn('File'),
          'securityContext': dyn({
            'runAsUser': dyn(65534),
            'runAsGroup': dyn(65534),
            'runAsNonRoot': dyn(true),
            'allowPrivilegeEscalation': dyn(false),
            'readOnlyRootFilesystem': dyn(true),
            'capabilities': dyn({'drop': ['ALL']}),
            'seccompProfile': dyn({'type': 'RuntimeDefault'})
          })
        }
  validations:
    - expression: size(variables.added) == 1 && variables.added[0].name.matches('^native-sidecars-inspect-[1-5]$')
      message: the watcher may add one container at a time, named native-sidecars-inspect-1 to 5
    # By the keys that are there, so a field that a later Kubernetes brings is refused too.
    - expression: |-
        variables.added.all(one,
          dyn(one).all(key, key in ['name', 'targetContainerName'] || key in variables.inspector) &&
          variables.inspector.all(key, key in dyn(one) && dyn(one)[key] == variables.inspector[key]))
      message: the watcher may add only its inspector, unchanged
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: native-sidecars-inspect-only
  labels:
    {{- include "native-sidecars.watcherLabels" . | nindent 4 }}
spec:
  policyName: native-sidecars-inspect-only
  validationActions: [Deny]
{{- end }}
