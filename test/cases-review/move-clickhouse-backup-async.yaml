# The server copies a table to S3 after the client has left.
# spared: clickhouse
apiVersion: batch/v1
kind: Job
metadata:
  name: move-clickhouse-backup-async
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: clickhouse
          image: clickhouse/clickhouse-server:24.8
        - name: work
          image: registry.example.com/team/app:1.4.2
          command:
            - sh
            - -c
            - clickhouse-client -q "CREATE TABLE t ENGINE=MergeTree ORDER BY id AS SELECT * FROM url('https://data.example.com/t.csv')"; clickhouse-client -q "BACKUP TABLE t TO S3('https://b.s3.amazonaws.com/t') ASYNC"
