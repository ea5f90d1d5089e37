# This Job hangs. Its helper stands for a program that only its own team knows.
apiVersion: batch/v1
kind: Job
metadata:
  name: invoices
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: invoices
        image: busybox
        imagePullPolicy: IfNotPresent
        command: ["echo", "sent 7 invoices"]
      - name: ledger
        image: busybox
        imagePullPolicy: IfNotPresent
        command: ["sh", "-c", "mkfifo /tmp/entries && cat /tmp/entries"]
        resources:
          requests: {cpu: 10m, memory: 16Mi}
