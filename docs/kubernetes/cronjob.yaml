# An ingestion job that runs each night. It has not been run on a cluster.
apiVersion: batch/v1
kind: CronJob
metadata: {name: ingest}
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: ingest
          containers:
            - name: ingest
              image: registry.example.com/ingest
              command: [scan, "s3://drop/partner=*/dt=*/*.csv.gz", --state, "s3://jobs/drop.state",
                --format, jsonl, --exec, ./load, --log-format, json]
