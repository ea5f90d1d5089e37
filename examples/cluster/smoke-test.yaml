# The work exits at once and the web server never does, so this Job hangs.
apiVersion: batch/v1
kind: Job
metadata:
  name: smoke-test
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: smoke-test
        image: busybox
        imagePullPolicy: IfNotPresent
        command: ["echo", "all checks passed"]
      - name: web
        image: busybox
        imagePullPolicy: IfNotPresent
        command: ["httpd", "-f", "-p", "8080"]
        resources:
          requests: {cpu: 10m, memory: 16Mi}
