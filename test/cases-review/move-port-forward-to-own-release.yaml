# The forwarder's probe passes only after the work has installed the release.
# native: none
# cured: forward
apiVersion: batch/v1
kind: Job
metadata:
  name: move-port-forward-to-own-release
spec:
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: work
          image: registry.example.com/team/app:1.4.2
          command:
            - sh
            - -c
            - helm install shop ./chart --wait && ./e2e http://localhost:8080
        - name: forward
          image: bitnami/kubectl:1.31
          args:
            - port-forward
            - --address=0.0.0.0
            - svc/shop
            - 8080:80
          startupProbe:
            tcpSocket:
              port: 8080
            periodSeconds: 2
            failureThreshold: 150
