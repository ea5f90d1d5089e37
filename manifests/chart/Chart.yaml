apiVersion: v2
name: native-sidecars
description: Admission webhooks that make Jobs with helper containers complete.
type: application
version: 0.1.0
appVersion: 0.1.0
# An older API server drops `restartPolicy` from init containers, so a converted Job would never start.
kubeVersion: ">=1.29.0-0"
keywords: [job, cronjob, sidecar, admission-webhook]
