# A Prometheus rule file, which the chart wraps in a PrometheusRule. Helm does not expand it.
groups:
  - name: kerf-hardware
    rules:
      - alert: KerfGPUUnhealthy
        expr: max by (node, pci_bus_id) (kerf_gpu_condition{condition="HardwareHealthy", status="False"})
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.pci_bus_id }} of {{ $labels.node }} is unhealthy, and gets no new pods.
      - alert: KerfPartitionUnhealthy
        expr: min by (node, pci_bus_id, partition) (kerf_partition_healthy) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Partition {{ $labels.partition }} of GPU {{ $labels.pci_bus_id }} of {{ $labels.node }} is unhealthy.
      - alert: KerfGPUDriverUnavailable
        expr: >-
          max by (node, reason)
          (kerf_gpu_condition{condition="DriverReady", reason=~"DriverUnavailable|DriverStillHeld|CDIDisabled|CDIFolderNotRead|NRIUnavailable"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The GPU driver of {{ $labels.node }} is not ready ({{ $labels.reason }}).
      - alert: KerfGPUHot
        expr: max by (Hostname, pci_bus_id) (DCGM_FI_DEV_GPU_TEMP) > 87
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.pci_bus_id }} of {{ $labels.Hostname }} is at {{ $value }} °C.
      - alert: KerfGPURowRemapFailed
        # A GPU cannot tell while it has partitions, which does not mend it.
        expr: max by (Hostname, UUID) (last_over_time(DCGM_FI_DEV_ROW_REMAP_FAILURE[1d])) == 1
        labels: {severity: critical}
        annotations:
          summary: GPU {{ $labels.UUID }} of {{ $labels.Hostname }} has bad memory that it cannot replace.
      - alert: KerfTelemetryMissing
        expr: max by (node, pci_bus_id) (kerf_gpu_telemetry_up) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: GPU {{ $labels.pci_bus_id }} of {{ $labels.node }} gives no readings.

  - name: kerf-driver
    rules:
      - alert: KerfNodeDown
        expr: max by (node) (up{job="kerf-node"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: kerf-node does not answer on {{ $labels.node }}.
      - alert: KerfOperationsFailing
        expr: sum by (node, operation) (rate(kerf_operation_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: kerf-node keeps failing to {{ $labels.operation }} devices on {{ $labels.node }}.
      - alert: KerfPrepareSlow
        expr: >-
          histogram_quantile(0.9,
          sum by (node, le) (rate(kerf_operation_duration_seconds_bucket{operation="prepare"}[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One prepare in ten takes over 10 s on {{ $labels.node }}.
      - alert: KerfControllerHasNoLeader
        expr: absent(kerf_controller_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of kerf-controller leads.
      - alert: KerfReconcileFailing
        expr: >-
          sum by (queue) (rate(kerf_workqueue_failures_total[5m]))
          / sum by (queue) (rate(kerf_workqueue_runs_total[5m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most of kerf-controller's work on {{ $labels.queue }} fails.
      - alert: KerfCertificateExpiring
        expr: min(kerf_webhook_certificate_expiry_timestamp_seconds) - time() < 14 * 24 * 3600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The certificate of Kerf's webhooks has not been renewed. Once it ends, GPU pods are refused.
      - alert: KerfVisibilityAPIUnavailable
        expr: max(kerf_visibility_api_available) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The API server cannot reach Kerf's visibility API, or its APIService is gone. kubectl kerf does not work.

  - name: kerf-usage
    rules:
      - alert: KerfPodsWaitOnFragmentation
        expr: sum(kerf_waiting_pods{reason="GPUsFragmented"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Pods that wait for GPU space which is free but fragmented: {{ $value }}."
      # On other shared devices a pod's own figure is absent while anyone works, so its maximum would be 0.
      - alert: KerfGPUIdle
        expr: >-
          sum by (namespace, pod) (
            kerf_workload_gpus{pod!=""} and on (namespace, pod, UUID, partition) (
              max by (namespace, pod, UUID, partition) (
                max_over_time(kerf_workload_utilization_ratio{sharing="TimeSlicing", partition=""}[10m])
              )
              or group by (namespace, pod, UUID, partition) (kerf_workload_gpus) * on (UUID, partition) group_left () (
                max by (UUID, partition) (max_over_time(DCGM_FI_PROF_GR_ENGINE_ACTIVE[10m]))
                or max by (UUID, partition) (max_over_time(DCGM_FI_DEV_GPU_UTIL[10m])) / 100
              )
            ) < 0.05
          )
        for: 6h
        labels: {severity: info}
        annotations:
          summary: Pod {{ $labels.namespace }}/{{ $labels.pod }} has left {{ $value }} of a GPU idle for 6 hours.
