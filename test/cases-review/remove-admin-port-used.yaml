# The quit flag also opens the admin port that the work polls for readiness.
# keeps: --quitquitquit
apiVersion: batch/v1
kind: Job
metadata:
  name: remove-admin-port-used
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
            - until nc -z localhost 9091; do sleep 1; done; ./run; rc=$?; curl -sX POST localhost:9091/quitquitquit; exit $rc
        - name: helper
          image: gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1-alpine
          args:
            - p:r:i
            - --quitquitquit
