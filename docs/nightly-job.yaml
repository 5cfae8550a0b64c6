# Eight shards of a chaos run, as an Indexed Job.
#
# The image needs onceover, your processor, and onceover.yaml in its working folder.
# The claim must be ReadWriteMany, and writable by the pods' user. Afterwards, from
# any pod that mounts it:
#
#   onceover report /results
apiVersion: batch/v1
kind: Job
metadata:
  name: onceover-chaos
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  activeDeadlineSeconds: 30600
  # A verdict is no reason to run a shard again, or to stop the others. An eviction is.
  backoffLimitPerIndex: 0
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
  template:
    spec:
      restartPolicy: Never
      # Time to write the reports after SIGTERM.
      terminationGracePeriodSeconds: 60
      containers:
        - name: chaos
          image: your-processor-with-onceover
          # Indexes count from 0, and shards from 1. All shards have the Job's UID, and so one seed.
          command:
            - sh
            - -c
            - |
              shard=`expr "$JOB_COMPLETION_INDEX" + 1`
              seed=`echo "$JOB_UID" | cksum | cut -d ' ' -f 1`
              exec onceover chaos --for 8h --shard "$shard/8" --seed "$seed" --results "/results/$shard"
          env:
            - name: JOB_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          resources:
            requests:
              cpu: "2"
              memory: 8Gi
          volumeMounts:
            - name: results
              mountPath: /results
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: onceover-results
