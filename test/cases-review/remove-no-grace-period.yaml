# The wrapper waits for the flush; a sidecar with no grace period is killed at once.
# keeps: wait $pid
apiVersion: batch/v1
kind: Job
metadata:
  name: remove-no-grace-period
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
            - trap 'touch /signal/done' EXIT; ./run
          volumeMounts:
            - name: signal
              mountPath: /signal
        - name: helper
          image: fluent/fluent-bit:3.1-debug
          command:
            - sh
            - -c
            - |
              /fluent-bit/bin/fluent-bit -i forward -o es &
              pid=$!
              until [ -f /signal/done ]; do sleep 1; done
              kill $pid
              wait $pid
          volumeMounts:
            - name: signal
              mountPath: /signal
      volumes:
        - name: signal
          emptyDir: {}
      terminationGracePeriodSeconds: 0
