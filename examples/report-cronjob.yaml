# A refactor dropped `restartPolicy: Always` from the proxy, so no Pod of this CronJob would get past Init:0/1.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          initContainers:
          - name: db
            image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1
            args: ["shop:europe-west1:main"]
          containers:
          - name: report
            image: registry.example.com/shop/reports:1.8.0
