# The wrapper exits 0; a sidecar that is stopped exits 143, which would fail the Job in place of a retry.
# keeps: /signal/done
apiVersion: batch/v1
kind: Job
metadata:
  name: remove-failure-policy
spec:
  backoffLimit: 6
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes:
          operator: NotIn
          values:
            - 75
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: work
          image: registry.example.com/team/app:1.4.2
          command:
            - sh
            - -c
            - trap 'touch /signal/done' EXIT; ./run
          volumeMounts:
            - name: signal
              mountPath: /signal
        - name: helper
          image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1-alpine
          command:
            - sh
            - -c
            - |
              /cloud-sql-proxy p:r:i &
              pid=$!
              until [ -f /signal/done ]; do sleep 1; done
              kill $pid
          volumeMounts:
            - name: signal
              mountPath: /signal
      volumes:
        - name: signal
          emptyDir: {}
