{{/*
The cluster's config, as YAML: `configFile`, and then `config`. Lists add up, and for anything else `config` wins.
`scan --suggest` prints the installed entries too, so an entry that stands in both is kept once.
*/}}
{{- define "native-sidecars.config" -}}
{{- $config := include "native-sidecars.configFile" . | fromJson }}
{{- range $key, $value := .Values.config }}
{{- $earlier := get $config $key }}
{{- if and (kindIs "slice" $earlier) (kindIs "slice" $value) }}
{{- $_ := set $config $key (concat $earlier $value | uniq) }}
{{- else if and (kindIs "map" $earlier) (kindIs "map" $value) }}
{{- range $inner, $setting := $value }}
{{- $_ := set $earlier $inner $setting }}
{{- end }}
{{- else if not (kindIs "invalid" $value) }}
{{- $_ := set $config $key $value }}
{{- end }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* The contents of `configFile`, as JSON. Helm checks `config` by values.schema.json, but to Helm this is only text. */}}
{{- define "native-sidecars.configFile" -}}
{{- $text := .Values.configFile | default "" }}
{{- $file := fromYaml $text | default dict }}
{{- with $file.Error }}
{{- fail (printf "configFile is not a YAML map: %v" .) }}
{{- end }}
{{- /* Helm would silently drop a second document, or the first of two `work` sections. */}}
{{- if regexMatch `(?ms)^[ \t]*[^#%\s-].*^---(\s+#[^\n]*)*\s+[^#\s]` $text }}
{{- fail "configFile may have one document only" }}
{{- end }}
{{- range $key, $_ := $file }}
{{- if gt (len (regexFindAll (printf `(?m)^["']?%s["']?[ \t]*:` (regexQuoteMeta $key)) $text 2)) 1 }}
{{- fail (printf "configFile has the key %q twice" $key) }}
{{- end }}
{{- end }}
{{- $schema := .Files.Get "config.schema.json" | fromJson }}
{{- include "native-sidecars.validate" (dict "value" $file "schema" $schema "path" "configFile") }}
{{- toJson $file }}
{{- end }}

{{/* Fails unless a value fits a schema, for the keywords that config.schema.json uses. Takes value, schema and path. */}}
{{- define "native-sidecars.validate" -}}
{{- $value := .value }}
{{- $schema := .schema }}
{{- $path := .path }}
{{- $types := dict "map" "object" "slice" "array" "string" "string" "bool" "boolean" "float64" "number" "invalid" "null" }}
{{- $type := get $types (kindOf $value) }}
{{- if and (eq $type "number") (eq (floor $value) $value) }}
{{- $type = "integer" }}
{{- end }}
{{- with $schema.type }}
{{- $allowed := kindIs "slice" . | ternary . (list .) }}
{{- if not (has $type $allowed) }}
{{- fail (printf "%s must be of type %s, not %s" $path (first $allowed) $type) }}
{{- end }}
{{- end }}
{{- if and $schema.enum (not (has $value $schema.enum)) }}
{{- fail (printf "%s must be one of %s" $path (without $schema.enum false | join ", ")) }}
{{- end }}
{{- if and $schema.pattern (not (regexMatch $schema.pattern $value)) }}
{{- fail (printf "%s must be %s" $path $schema.title) }}
{{- end }}
{{- if and (or $schema.minLength $schema.minItems) (empty $value) }}
{{- fail (printf "%s must not be empty" $path) }}
{{- end }}
{{- if and (hasKey $schema "minimum") (lt $value $schema.minimum) }}
{{- fail (printf "%s must be at least %v" $path $schema.minimum) }}
{{- end }}
{{- if eq $type "array" }}
{{- range $index, $item := $value }}
{{- include "native-sidecars.validate" (dict "value" $item "schema" $schema.items "path" (printf "%s[%d]" $path $index)) }}
{{- end }}
{{- else if eq $type "object" }}
{{- include "native-sidecars.validateKeys" . }}
{{- end }}
{{- end }}

{{- define "native-sidecars.validateKeys" -}}
{{- range $key, $field := .value }}
{{- if not (hasKey $.schema.properties $key) }}
{{- $known := without (keys $.schema.properties) "$schema" | sortAlpha | join ", " }}
{{- fail (printf "%s has the unknown key %q; the keys are %s" $.path $key $known) }}
{{- end }}
{{- include "native-sidecars.validate" (dict "value" $field "schema" (get $.schema.properties $key) "path" (printf "%s.%s" $.path $key)) }}
{{- end }}
{{- range .schema.required }}
{{- if not (hasKey $.value .) }}
{{- fail (printf "%s needs the key %s" $.path .) }}
{{- end }}
{{- end }}
{{- $choices := list }}
{{- range .schema.anyOf }}
{{- $choices = concat $choices .required }}
{{- end }}
{{- $given := false }}
{{- range $choices }}
{{- $given = or $given (hasKey $.value .) }}
{{- end }}
{{- if and $choices (not $given) }}
{{- fail (printf "%s needs one of %s" .path (join ", " $choices)) }}
{{- end }}
{{- end }}
