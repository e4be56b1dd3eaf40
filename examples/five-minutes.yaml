# A plain manifest. Try:
#   jobwright simulate examples/five-minutes.yaml --for 1h --pods 'run=2: succeed after 12m'
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sync
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: sync
              image: example.com/sync:1
