# Fluent Bit backfills an archive; the other container only creates the index.
# spared: fluent-bit
apiVersion: batch/v1
kind: Job
metadata:
  name: move-shipper-backfill
spec:
  activeDeadlineSeconds: 21600
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: create-index
          image: curlimages/curl:8.10.1
          args:
            - -XPUT
            - http://es.logs:9200/archive
        - name: fluent-bit
          image: fluent/fluent-bit:3.1
          args:
            - -i
            - tail
            - -p
            - path=/archive/*.log
            - -p
            - read_from_head=true
            - -o
            - es
            - -p
            - host=es.logs
          volumeMounts:
            - name: archive
              mountPath: /archive
      volumes:
        - name: archive
          persistentVolumeClaim:
            claimName: archive
