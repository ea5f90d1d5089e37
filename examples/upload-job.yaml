# The container called "sidecar" starts its work when the dump ends. Moved, it would be killed half way.
apiVersion: batch/v1
kind: Job
metadata:
  name: backup
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: dump
        image: postgres:17
        command: ["sh", "-c", "pg_dump --file=/out/db.sql && touch /out/ready"]
        volumeMounts:
        - {name: out, mountPath: /out}
      - name: sidecar
        image: amazon/aws-cli:2.22.0
        command:
        - sh
        - -c
        - |
          until [ -f /out/ready ]; do sleep 1; done
          aws s3 cp /out/db.sql s3://backups/
        volumeMounts:
        - {name: out, mountPath: /out}
      volumes:
      - name: out
        emptyDir: {}
