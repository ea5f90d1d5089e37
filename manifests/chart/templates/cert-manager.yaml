{{- if and (include "native-sidecars.hasWebhook" .) (eq .Values.certificate.source "cert-manager") }}
{{- if lt (int .Values.certificate.lifetimeSeconds) 3600 }}
{{- fail "cert-manager needs a certificate.lifetimeSeconds of 3600 or more" }}
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "native-sidecars.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "native-sidecars.mountedSecret" . }}
  dnsNames: [native-sidecars.{{ .Release.Namespace }}.svc]
  duration: {{ int .Values.certificate.lifetimeSeconds }}s
  # The default lacks server auth, and an issuer may then leave it out.
  usages: [digital signature, server auth]
  subject:
    organizations: [native-sidecars]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef:
    {{- .Values.certificate.issuerRef | default (dict "name" "native-sidecars-ca") | toYaml | nindent 4 }}
{{- if not .Values.certificate.issuerRef }}
---
# A self-signed serving certificate would change caBundle at each renewal, before the replicas have the new one.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: native-sidecars-ca
  namespace: {{ .Release.Namespace }}
spec:
  ca:
    secretName: native-sidecars-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: native-sidecars-ca
  namespace: {{ .Release.Namespace }}
spec:
  isCA: true
  commonName: native-sidecars CA
  secretName: native-sidecars-ca
  duration: 87600h
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
  issuerRef:
    name: native-sidecars-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: native-sidecars-self-signed
  namespace: {{ .Release.Namespace }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
