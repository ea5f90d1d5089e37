// Templates before and after `fix --render`. The unit tests edit them, and the render test has Helm confirm the result.
import { PROXY } from "../support/files.js";

/** A Job template whose Pod spec goes on with these lines, from line 9. */
export const jobTemplate = (lines) => `apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}
spec:
  template:
    spec:
      restartPolicy: Never
${lines
  .replace(/^\n/, "")
  .replace(/^(?=.)/gm, "      ")
  .replace(/^ +<(?=\{\{)/gm, "")}`;

export const VALUES = `proxy: {enabled: true, image: "${PROXY}", resources: {limits: {cpu: 1}}}\nsetup: true\n`;

export const HELPERS = `{{- define "proxy" -}}
{{- if .Values.proxy.enabled }}
- name: db
  image: {{ .Values.proxy.image }}
{{- end }}
{{- end }}
`;

const WORK = "- name: work\n  image: example.com/work:1";

/** A line that starts with `<` stands in the first column. */
export const TEMPLATES = {
  "a condition, comments and a pipe": [
    `
containers:
${WORK}
{{- if .Values.proxy.enabled }}
{{- /* Only on GKE. */}}
# The database is private.
- name: db
  image: {{ .Values.proxy.image | quote }}
  {{- with .Values.proxy.resources }}
  resources:
    {{- toYaml . | nindent 10 }}
  {{- end }}
{{- end }}
volumes: []
`,
    `
{{- if .Values.proxy.enabled }}
initContainers:
{{- /* Only on GKE. */}}
# The database is private.
- name: db
  image: {{ .Values.proxy.image | quote }}
  restartPolicy: Always
  {{- with .Values.proxy.resources }}
  resources:
    {{- toYaml . | nindent 10 }}
  {{- end }}
{{- end }}
containers:
${WORK}
volumes: []
`,
  ],
  "a list that is indented further, under a condition of its own": [
    `
{{- if .Values.setup }}
initContainers:
  - name: setup
    image: example.com/setup:1
{{- end }}
containers:
{{- with .Values.proxy }}
- name: db
  image: {{ .image }}
  resources: {{- toYaml .resources | nindent 10 }}
  securityContext:
<{{ toYaml (dict "runAsNonRoot" true) | indent 10 }}
{{- end }}
${WORK}
`,
    `
{{- if or .Values.setup .Values.proxy }}
initContainers:
{{- end }}
{{- if .Values.setup }}
  - name: setup
    image: example.com/setup:1
{{- end }}
  {{- with .Values.proxy }}
  - name: db
    image: {{ .image }}
    restartPolicy: Always
    resources: {{- toYaml .resources | nindent 12 }}
    securityContext:
<{{ toYaml (dict "runAsNonRoot" true) | indent 12 }}
  {{- end }}
containers:
${WORK}
`,
  ],
  "a condition that it shares with work, and a variable": [
    `
initContainers: []
containers:
${WORK}
{{- if not .Values.proxy.enabled }}
- name: report
  image: example.com/report:1
{{- else }}
{{- $image := .Values.proxy.image }}
- name: db
  image: {{ $image }}
{{- end }}
`,
    `
initContainers:
{{- if not .Values.proxy.enabled }}
{{- else }}
{{- $image := .Values.proxy.image }}
- name: db
  image: {{ $image }}
  restartPolicy: Always
{{- end }}
containers:
${WORK}
{{- if not .Values.proxy.enabled }}
- name: report
  image: example.com/report:1
{{- else }}
{{- $image := .Values.proxy.image }}
{{- end }}
`,
  ],
  "a named template that may print nothing": [
    `
containers:
${WORK}
{{- include "proxy" . | nindent 6 }}
`,
    `
{{- if include "proxy" . | trim }}
initContainers:
{{- include "proxy" . | nindent 6 }}
  restartPolicy: Always
{{- end }}
containers:
${WORK}
`,
  ],
};
