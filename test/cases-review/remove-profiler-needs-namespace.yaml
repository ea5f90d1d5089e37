# A program of the work samples the helper's process.
# keeps: shareProcessNamespace
apiVersion: batch/v1
kind: Job
metadata:
  name: remove-profiler-needs-namespace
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
            - ./bench --profile-process redis-server; rc=$?; pkill redis-server; exit $rc
        - name: helper
          image: redis:7
      shareProcessNamespace: true
