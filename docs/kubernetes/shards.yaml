# The shards of a plan. It has not been run on a cluster. It assumes an image that holds scan, and a
# service account with access to both buckets.
apiVersion: batch/v1
kind: Job
metadata:
  name: scan-monday
spec:
  completionMode: Indexed # sets JOB_COMPLETION_INDEX
  completions: 64         # the plan's --shards
  parallelism: 8
  backoffLimitPerIndex: 5
  podFailurePolicy:
    rules:
      - action: FailJob   # bad usage: another try would not help
        onExitCodes: {operator: In, values: [2]}
      - action: Ignore    # a reclaimed node is not a failure
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: scan
      containers:
        - name: shard
          image: registry.example.com/scan
          command: [scan, shard, "s3://results/monday"]
          resources:
            requests: {cpu: "2", memory: 512Mi}
