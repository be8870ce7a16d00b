# For `promtool test rules`. Each alert is shown to fire, beside a case that is close to it and must not.
rule_files: [../../charts/kerf/rules/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: sick hardware
    input_series:
      # The reason changes on the way, which must not restart the wait.
      - {series: 'kerf_gpu_condition{node="a", pci_bus_id="18", condition="HardwareHealthy", status="False", reason="XidError"}', values: 1 stale}
      - {series: 'kerf_gpu_condition{node="a", pci_bus_id="18", condition="HardwareHealthy", status="False", reason="CardLost"}', values: _ 1x5}
      - {series: 'kerf_gpu_condition{node="a", pci_bus_id="2A", condition="HardwareHealthy", status="Unknown"}', values: 1x5}
      - {series: 'kerf_partition_healthy{node="a", pci_bus_id="3A", partition="1g.10gb at 0"}', values: 0x5}
      - {series: 'kerf_partition_healthy{node="a", pci_bus_id="3A", partition="1g.10gb at 1"}', values: 1x5}
    alert_rule_test:
      - {alertname: KerfGPUUnhealthy, eval_time: 1m}
      - alertname: KerfGPUUnhealthy
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, pci_bus_id: "18"}
            exp_annotations: {summary: "GPU 18 of a is unhealthy, and gets no new pods."}
      - alertname: KerfPartitionUnhealthy
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, pci_bus_id: 3A, partition: 1g.10gb at 0}
            exp_annotations: {summary: Partition 1g.10gb at 0 of GPU 3A of a is unhealthy.}

  - name: a missing driver alerts once for its node, and maintenance not at all
    input_series:
      - {series: 'kerf_gpu_condition{node="a", pci_bus_id="18", condition="DriverReady", reason="DriverUnavailable"}', values: 1x20}
      - {series: 'kerf_gpu_condition{node="a", pci_bus_id="2A", condition="DriverReady", reason="DriverUnavailable"}', values: 1x20}
      - {series: 'kerf_gpu_condition{node="b", pci_bus_id="18", condition="DriverReady", reason="Maintenance"}', values: 1x20}
    alert_rule_test:
      - {alertname: KerfGPUDriverUnavailable, eval_time: 14m}
      - alertname: KerfGPUDriverUnavailable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, reason: DriverUnavailable}
            exp_annotations: {summary: The GPU driver of a is not ready (DriverUnavailable).}

  - name: sensors
    input_series:
      # The GPU stays hot from one pod to the next.
      - {series: 'DCGM_FI_DEV_GPU_TEMP{Hostname="a", pci_bus_id="18", pod="first"}', values: 91x4 stale}
      - {series: 'DCGM_FI_DEV_GPU_TEMP{Hostname="a", pci_bus_id="18", pod="second"}', values: _x5 90x15}
      - {series: 'DCGM_FI_DEV_GPU_TEMP{Hostname="a", pci_bus_id="2A"}', values: 87x20}
      - {series: 'DCGM_FI_DEV_ROW_REMAP_FAILURE{Hostname="a", UUID="GPU-1"}', values: 0 1 stale}
      - {series: 'DCGM_FI_DEV_ROW_REMAP_FAILURE{Hostname="a", UUID="GPU-2"}', values: 0x20}
      - {series: 'kerf_gpu_telemetry_up{node="a", pci_bus_id="3A"}', values: 0x20}
      - {series: 'kerf_gpu_telemetry_up{node="a", pci_bus_id="5D"}', values: 0x9 1 0x9}
    alert_rule_test:
      - alertname: KerfGPUHot
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, Hostname: a, pci_bus_id: "18"}
            exp_annotations: {summary: GPU 18 of a is at 90 °C.}
      - {alertname: KerfGPURowRemapFailed, eval_time: 0m}
      - alertname: KerfGPURowRemapFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, Hostname: a, UUID: GPU-1}
            exp_annotations: {summary: GPU GPU-1 of a has bad memory that it cannot replace.}
      - alertname: KerfTelemetryMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, pci_bus_id: 3A}
            exp_annotations: {summary: GPU 3A of a gives no readings.}

  - name: kerf-node
    input_series:
      - {series: 'up{job="kerf-node", node="a"}', values: 0x20}
      # An upgrade is stuck here, but the old instance serves.
      - {series: 'up{job="kerf-node", node="b", instance="old"}', values: 1x20}
      - {series: 'up{job="kerf-node", node="b", instance="new"}', values: 0x20}
      - {series: 'kerf_operation_failures_total{node="a", operation="prepare"}', values: 0+1x20}
      - {series: 'kerf_operation_failures_total{node="b", operation="prepare"}', values: 0 3x19}
      - {series: 'kerf_operation_duration_seconds_bucket{node="a", operation="prepare", le="10.0"}', values: 0+8x20}
      - {series: 'kerf_operation_duration_seconds_bucket{node="a", operation="prepare", le="20.0"}', values: 0+10x20}
      - {series: 'kerf_operation_duration_seconds_bucket{node="a", operation="prepare", le="+Inf"}', values: 0+10x20}
      - {series: 'kerf_operation_duration_seconds_bucket{node="b", operation="prepare", le="10.0"}', values: 0+19x20}
      - {series: 'kerf_operation_duration_seconds_bucket{node="b", operation="prepare", le="20.0"}', values: 0+20x20}
      - {series: 'kerf_operation_duration_seconds_bucket{node="b", operation="prepare", le="+Inf"}', values: 0+20x20}
    alert_rule_test:
      - alertname: KerfNodeDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: kerf-node does not answer on a.}
      - alertname: KerfOperationsFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, node: a, operation: prepare}
            exp_annotations: {summary: kerf-node keeps failing to prepare devices on a.}
      - alertname: KerfPrepareSlow
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, node: a}
            exp_annotations: {summary: One prepare in ten takes over 10 s on a.}

  - name: kerf-controller
    input_series:
      - {series: 'kerf_controller_leader{pod="one"}', values: 1x9 stale}
      - {series: 'kerf_controller_leader{pod="two"}', values: 0x20}
      - {series: 'kerf_workqueue_runs_total{queue="slices"}', values: 0+10x20}
      - {series: 'kerf_workqueue_failures_total{queue="slices"}', values: 0+6x20}
      - {series: 'kerf_workqueue_runs_total{queue="classes"}', values: 0+10x20}
      - {series: 'kerf_workqueue_failures_total{queue="classes"}', values: 0+1x20}
      # Fourteen days and five minutes from the start.
      - {series: kerf_webhook_certificate_expiry_timestamp_seconds, values: 1209900x20}
      - {series: 'kerf_waiting_pods{reason="GPUsFragmented"}', values: 2x31}
      - {series: 'kerf_waiting_pods{reason="GPUsInUse"}', values: 5x31}
      - {series: kerf_visibility_api_available, values: 0x40}
    alert_rule_test:
      - {alertname: KerfControllerHasNoLeader, eval_time: 14m}
      - alertname: KerfControllerHasNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica of kerf-controller leads.}
      - alertname: KerfReconcileFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: warning, queue: slices}
            exp_annotations: {summary: Most of kerf-controller's work on slices fails.}
      - {alertname: KerfCertificateExpiring, eval_time: 15m}
      - alertname: KerfCertificateExpiring
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The certificate of Kerf's webhooks has not been renewed. Once it ends, GPU pods are refused.
      - {alertname: KerfVisibilityAPIUnavailable, eval_time: 9m}
      - alertname: KerfVisibilityAPIUnavailable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The API server cannot reach Kerf's visibility API, or its APIService is gone. kubectl kerf does not work.
      - {alertname: KerfPodsWaitOnFragmentation, eval_time: 29m}
      - alertname: KerfPodsWaitOnFragmentation
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: "Pods that wait for GPU space which is free but fragmented: 2."}

  - name: a device is idle only if it says so
    input_series:
      - {series: 'kerf_workload_gpus{namespace="team", pod="idle-part", UUID="H100", partition="3g.40gb at 4"}', values: 0.5x370}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{UUID="H100", partition="3g.40gb at 4"}', values: 0.01x370}
      - {series: 'kerf_workload_gpus{namespace="team", pod="worked-once", UUID="H100", partition="2g.20gb at 0"}', values: 0.25x370}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{UUID="H100", partition="2g.20gb at 0"}', values: 0x100 0.9 0x268}
      - {series: 'kerf_workload_gpus{namespace="team", pod="idle-card", UUID="T4"}', values: 1x370}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{UUID="T4"}', values: 4x370}
      - {series: 'kerf_workload_gpus{namespace="team", pod="unknown", UUID="A100", partition="1g.5gb at 0"}', values: 0.125x370}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{UUID="L4"}', values: 80x370}
      - {series: 'kerf_workload_gpus{namespace="team", pod="idle-share", UUID="L4", sharing="TimeSlicing"}', values: 0.3x370}
      - {series: 'kerf_workload_utilization_ratio{namespace="team", pod="idle-share", UUID="L4", sharing="TimeSlicing"}', values: 0x370}
      - {series: 'kerf_workload_gpus{namespace="team", pod="busy-share", UUID="L4", sharing="TimeSlicing"}', values: 0.7x370}
      - {series: 'kerf_workload_utilization_ratio{namespace="team", pod="busy-share", UUID="L4", sharing="TimeSlicing"}', values: 0.8x370}
    alert_rule_test:
      - {alertname: KerfGPUIdle, eval_time: 5h59m}
      - alertname: KerfGPUIdle
        eval_time: 6h
        exp_alerts:
          - exp_labels: {severity: info, namespace: team, pod: idle-part}
            exp_annotations: {summary: Pod team/idle-part has left 0.5 of a GPU idle for 6 hours.}
          - exp_labels: {severity: info, namespace: team, pod: idle-share}
            exp_annotations: {summary: Pod team/idle-share has left 0.3 of a GPU idle for 6 hours.}
          - exp_labels: {severity: info, namespace: team, pod: idle-card}
            exp_annotations: {summary: Pod team/idle-card has left 1 of a GPU idle for 6 hours.}
