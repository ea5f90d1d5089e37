# This Job hangs too. Its helper stands for a program of your own, which no catalog knows.
apiVersion: batch/v1
kind: Job
metadata:
  name: export
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: export
        image: busybox
        imagePullPolicy: IfNotPresent
        command: ["echo", "exported 42 rows"]
      - name: relay
        image: busybox
        imagePullPolicy: IfNotPresent
        command: ["sh", "-c", "mkfifo /tmp/requests && cat /tmp/requests"]
        resources:
          requests: {cpu: 10m, memory: 16Mi}
