apiVersion: batch/v1
kind: Job
metadata:
  name: seed
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: seed
        image: registry.example.com/shop/seed:4.2.0
      {{- if .Values.proxy.enabled }}
      - name: db
        image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1
        args: ["shop:europe-west1:main"]
      {{- end }}
