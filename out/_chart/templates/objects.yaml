{{- range $key, $object := .Values.objects }}
---
# {{ $key }}
{{ toJson $object }}
{{- end }}
