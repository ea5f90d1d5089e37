# The trap also decides what SIGTERM does to the shell.
# keeps: EXIT TERM
apiVersion: batch/v1
kind: Job
metadata:
  name: remove-trap-term-too
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: work
          image: registry.example.com/team/app:1.4.2
          command:
            - sh
            - -c
            - trap 'touch /signal/done' EXIT TERM; ./run; ./commit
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
