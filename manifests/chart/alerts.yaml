groups:
  - name: native-sidecars
    rules:
      - alert: NativeSidecarsDown
        expr: absent(native_sidecars_ready == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No replica of native-sidecars is ready.
          description: >-
            Pods with a helper are admitted unconverted and hang, and enforce namespaces refuse new templates.
            Run `native-sidecars doctor`. Unless the watcher finishes them, `native-sidecars scan -A` finds the Jobs that hang.
      - alert: NativeSidecarsFailedOpen
        # From the API server, which also counts the calls that never reached a replica.
        # A series starts with its first failure, which increase() alone would miss.
        expr: |-
          sum(
            increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]native-sidecars"}[10m]) > 0
            or apiserver_admission_webhook_fail_open_count{name=~".+[.]native-sidecars"}
              unless apiserver_admission_webhook_fail_open_count offset 10m
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: The API server admitted objects without an answer from native-sidecars.
          description: A Pod among them that has a helper hangs until it is finished. `native-sidecars scan -A` finds its Job.
      - alert: NativeSidecarsHangingPods
        expr: sum(increase(native_sidecars_hanging_pods_total[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: Pods were admitted that will keep their Jobs from completing.
          description: List them with `kubectl get events -A --field-selector reason=PodWillHang`.
      - alert: NativeSidecarsClusterTooOld
        expr: max(native_sidecars_cluster_supported) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The API server or a node is older than 1.29, so nothing is converted.
          description: The log of any replica names it.
      - alert: NativeSidecarsConfigsUnreadable
        expr: min(native_sidecars_namespace_configs_readable) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The webhook may not read the namespaces' configs, so their helpers and work entries do not apply.
          description: Give its account back the chart's ClusterRole.
      - alert: NativeSidecarsCertificateNotRenewed
        # Renewal is due when a third of the lifetime is left.
        expr: |-
          native_sidecars_certificate_expiry_timestamp_seconds - time()
            < native_sidecars_certificate_lifetime_seconds / 6
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The serving certificate of native-sidecars is close to its end.
          description: Once it has expired, no review is answered. The replica's log has the cause.
      - alert: NativeSidecarsErrors
        expr: |-
          sum(rate(native_sidecars_reviews_total{result="failed"}[5m])) > 0
            or sum(rate(native_sidecars_background_errors_total[5m])) > 0
        for: 8m
        labels:
          severity: warning
        annotations:
          summary: native-sidecars admits objects unchecked, or its calls to the API server keep failing.
          description: The log has each error.
      - alert: NativeSidecarsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(native_sidecars_review_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Reviews take over 0.5 s, and the API server gives up after 3 s.
          description: Look for CPU throttling, or add replicas.
  - name: native-sidecars-watcher
    rules:
      - alert: NativeSidecarsWatcherDown
        expr: absent(native_sidecars_watcher_ready == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The watcher of native-sidecars is not ready.
          description: Hung Pods are neither reported nor finished. Run `native-sidecars doctor`.
      - alert: NativeSidecarsSwitchedOff
        expr: max(native_sidecars_switched_off) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: native-sidecars is switched off.
          description: >-
            Hung Pods are not reported, counted or finished, so their alerts are silent. `native-sidecars scan -A` finds
            them, and `native-sidecars doctor` says how to switch it on again.
      - alert: NativeSidecarsPodsHung
        # Every replica counts the same Pods, so the replicas are not added up.
        expr: |-
          sum by (namespace) (max by (namespace, reason) (
            native_sidecars_pods_hung{reason=~"HelperStillRunning|LostRestartPolicy|SidecarKeepsExiting"}
          )) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Hung Pods in namespace {{ $labels.namespace }}: {{ $value }}."
          description: "`native-sidecars scan -n {{ $labels.namespace }}` lists them, with the command to run."
      - alert: NativeSidecarsPodsMayBeHung
        # Each of these may also be slow work.
        expr: |-
          sum by (namespace) (max by (namespace, reason) (
            native_sidecars_pods_hung{reason=~"LikelyHelper|MayStillWork|AwaitsController|InitWaiting"}
          )) > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Pods that may be hung in namespace {{ $labels.namespace }}: {{ $value }}."
          description: "`native-sidecars scan -n {{ $labels.namespace }}` lists them, with the command to run."
      - alert: NativeSidecarsCannotFinish
        expr: sum(native_sidecars_pods_unfinishable) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The watcher is set to finish hung Pods, and cannot.
          description: Its log has the cause. Most often the policy native-sidecars-hold-phase is not in force.
      - alert: NativeSidecarsWatcherErrors
        expr: sum by (task) (rate(native_sidecars_watcher_errors_total[5m])) > 0
        for: 8m
        labels:
          severity: warning
        annotations:
          summary: "The task {{ $labels.task }} of the watcher keeps failing."
          description: The watcher's log has each error.
