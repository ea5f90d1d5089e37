# The migration exits and the proxy does not, so as written this Job never completes.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: migrate
        image: registry.example.com/shop/api:4.2.0
        command: ["./manage.py", "migrate"]
      - name: db
        image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1
        args: ["shop:europe-west1:main"]
