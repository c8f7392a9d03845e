# In each test, only what is named under exp_alerts may fire. The rest is normal.
rule_files: [../rules.yml]
group_eval_order: [tenured-pause-regression, tenured-applications, tenured-runtimes, tenured-daemon]

tests:
  - name: cost adds up over kinds, and a slow start is forgiven
    interval: 1m
    input_series:
      - series: tenured_gc_pause_seconds_sum{instance="a", application="shop", pid="1", kind="young"}
        values: 0+4.5x30
      - series: tenured_gc_pause_seconds_sum{instance="a", application="shop", pid="1", kind="full"}
        values: 0+4.5x30
      - series: tenured_gc_pause_seconds_sum{instance="a", application="shop", pid="2", kind="young"}
        values: 0+3x30
      # Started at minute 0.
      - series: tenured_runtime_start_time_seconds{instance="a", application="shop", pid="3"}
        values: 0x30
      - series: tenured_gc_pause_seconds_sum{instance="a", application="shop", pid="3", kind="young"}
        values: 0+50x3 151+1x26
    alert_rule_test:
      - {eval_time: 10m, alertname: TenuredGcCostHigh}
      - eval_time: 16m
        alertname: TenuredGcCostHigh
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: warning}
            exp_annotations:
              summary: shop spends over 10% of its time in GC pauses
              description: Process 1 on a is paused 15% of the time.
              runbook: docs/alerts.md#tenuredgccosthigh

  - name: a goal that keeps being missed, but not one long pause or a full collection
    interval: 1m
    input_series:
      - series: tenured_gc_pause_window_seconds{instance="a", application="shop", pid="1", kind="young", percentile="99"}
        values: 0.3x30
      - series: tenured_gc_pause_goal_seconds{instance="a", application="shop", pid="1"}
        values: 0.2x30
      - series: tenured_gc_pause_window_seconds{instance="a", application="shop", pid="2", kind="young", percentile="99"}
        values: 0.1x5 0.9x5 0.1x18
      - series: tenured_gc_pause_window_seconds{instance="a", application="shop", pid="2", kind="full", percentile="99"}
        values: 2x30
      - series: tenured_gc_pause_goal_seconds{instance="a", application="shop", pid="2"}
        values: 0.2x30
      # Has no goal.
      - series: tenured_gc_pause_window_seconds{instance="a", application="shop", pid="3", kind="young", percentile="99"}
        values: 0.3x30
    alert_rule_test:
      - {eval_time: 9m, alertname: TenuredPauseOverGoal}
      - eval_time: 11m
        alertname: TenuredPauseOverGoal
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: warning}
            exp_annotations:
              summary: shop keeps missing its GC pause goal
              description: The 99th percentile pause of process 1 on a is 300ms.
              runbook: docs/alerts.md#tenuredpauseovergoal

  - name: a pause that does not end, but not a routine full collection
    interval: 1m
    input_series:
      - series: tenured_gc_pause_in_progress_seconds{instance="a", application="shop", pid="1"}
        values: 0 0 45
      - series: tenured_gc_pause_in_progress_seconds{instance="a", application="shop", pid="2"}
        values: 0 8 8
    alert_rule_test:
      - {eval_time: 1m, alertname: TenuredPauseStillRunning}
      - eval_time: 2m
        alertname: TenuredPauseStillRunning
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: critical}
            exp_annotations:
              summary: shop is frozen in a GC pause
              description: Process 1 on a has been in one pause for 45s.
              runbook: docs/alerts.md#tenuredpausestillrunning

  - name: G1's old generation is nearly full, which for Parallel is routine
    interval: 1m
    input_series:
      # Started at minute 0.
      - series: tenured_runtime_start_time_seconds{instance="a", application="shop", pid="1"}
        values: 0x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="1", collector="g1"}
        values: 1x30
      - series: tenured_promotion_headroom_ratio{instance="a", application="shop", pid="1"}
        values: 1.5x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="2", collector="parallel"}
        values: 1x30
      - series: tenured_promotion_headroom_ratio{instance="a", application="shop", pid="2"}
        values: 0.5x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="3", collector="g1"}
        values: 1x30
      - series: tenured_promotion_headroom_ratio{instance="a", application="shop", pid="3"}
        values: 20x30
    alert_rule_test:
      - {eval_time: 4m, alertname: TenuredPromotionAboutToFail}
      - eval_time: 8m
        alertname: TenuredPromotionAboutToFail
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: warning}
            exp_annotations:
              summary: shop is running out of room to promote into
              description: The old generation of process 1 on a can take 1.5 more young collections.
              runbook: docs/alerts.md#tenuredpromotionabouttofail

  - name: a leak whose forecast comes and goes, but not a cache that fills at start-up or an old generation due for collection
    interval: 1m
    input_series:
      - series: tenured_forecast_heap_exhaustion_seconds{instance="a", application="shop", pid="1", bound="expected"}
        values: 2400 2340 2280 stale _ _ 2040 1980 stale
      - series: tenured_runtime_info{instance="a", application="shop", pid="1"}
        values: 1x17 stale
      - series: tenured_runtime_info{instance="a", application="shop", pid="2"}
        values: 1x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="3"}
        values: 1x30
      # Started at minute 0.
      - series: tenured_runtime_start_time_seconds{instance="a", application="shop", pid="2"}
        values: 0x30
      - series: tenured_forecast_heap_exhaustion_seconds{instance="a", application="shop", pid="2", bound="expected"}
        values: 600x7 stale
      - series: tenured_forecast_heap_exhaustion_seconds{instance="a", application="shop", pid="3", bound="expected"}
        values: 9000x30
      - series: tenured_forecast_heap_exhaustion_seconds{instance="a", application="shop", pid="3", bound="cautious"}
        values: 1000x30
      - series: tenured_forecast_old_full_seconds{instance="a", application="shop", pid="3", bound="expected"}
        values: 60x30
    alert_rule_test:
      - {eval_time: 6m, alertname: TenuredHeapExhaustionForecast}
      # The process has exited.
      - {eval_time: 18m, alertname: TenuredHeapExhaustionForecast}
      - eval_time: 17m
        alertname: TenuredHeapExhaustionForecast
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: critical}
            exp_annotations:
              summary: shop will run out of heap within the hour
              description: At the present rate, live data fills the heap of process 1 on a in 33m 0s.
              runbook: docs/alerts.md#tenuredheapexhaustionforecast

  - name: full collections that the collector should not need
    interval: 1m
    input_series:
      - series: tenured_runtime_info{instance="a", application="shop", pid="1", collector="g1"}
        values: 1x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="1", kind="full"}
        values: 0x9 1 1 2 2 3x16
      # Thrashing.
      - series: tenured_runtime_info{instance="a", application="shop", pid="2", collector="parallel"}
        values: 1x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="2", kind="young"}
        values: 100x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="2", kind="full"}
        values: 0x11 5x18
      # Routine.
      - series: tenured_runtime_info{instance="a", application="shop", pid="3", collector="parallel"}
        values: 1x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="3", kind="young"}
        values: 0+30x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="3", kind="full"}
        values: 0+2x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="4", runtime="cpython"}
        values: 1x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="4", kind="full"}
        values: 0+5x30
      # Started at minute 0.
      - series: tenured_runtime_start_time_seconds{instance="a", application="shop", pid="5"}
        values: 0x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="5", collector="g1"}
        values: 1x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="5", kind="full"}
        values: 0 2 4 6x27
      # Two, and then the daemon restarts.
      - series: tenured_runtime_info{instance="a", application="shop", pid="6", collector="g1"}
        values: 1x30
      - series: tenured_gc_pause_seconds_count{instance="a", application="shop", pid="6", kind="full"}
        values: 0x9 1 1 2 2 0x16
    alert_rule_test:
      - {eval_time: 6m, alertname: TenuredRepeatedFullCollections}
      - {eval_time: 11m, alertname: TenuredRepeatedFullCollections}
      - eval_time: 17m
        alertname: TenuredRepeatedFullCollections
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: critical}
            exp_annotations:
              summary: shop keeps falling back to full collections
              description: Process 1 on a had about 3 full collections in 10 minutes.
              runbook: docs/alerts.md#tenuredrepeatedfullcollections
          - exp_labels: {instance: a, application: shop, pid: "2", severity: critical}
            exp_annotations:
              summary: shop keeps falling back to full collections
              description: Process 2 on a had about 5 full collections in 10 minutes.
              runbook: docs/alerts.md#tenuredrepeatedfullcollections

  - name: evacuation failures, but not one alone or humongous allocations
    interval: 1m
    input_series:
      - series: tenured_gc_incidents_total{instance="a", application="shop", pid="1", incident="evacuation_failure"}
        values: 0x9 2 4x19
      - series: tenured_gc_incidents_total{instance="a", application="shop", pid="2", incident="evacuation_failure"}
        values: 0x9 1x20
      - series: tenured_gc_incidents_total{instance="a", application="shop", pid="2", incident="humongous_allocation"}
        values: 0+9x30
      - series: tenured_runtime_info{instance="a", application="shop", pid="3", collector="serial"}
        values: 1x30
      - series: tenured_gc_incidents_total{instance="a", application="shop", pid="3", incident="promotion_failure"}
        values: 0+1x30
    alert_rule_test:
      - {eval_time: 9m, alertname: TenuredRepeatedEvacuationFailures}
      - eval_time: 14m
        alertname: TenuredRepeatedEvacuationFailures
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", incident: evacuation_failure, severity: warning}
            exp_annotations:
              summary: shop keeps finding no room for surviving objects
              description: Process 1 on a had about 4 cases of evacuation_failure in 10 minutes.
              runbook: docs/alerts.md#tenuredrepeatedevacuationfailures

  - name: allocation stalls that go on, but not one episode
    interval: 1m
    input_series:
      - series: tenured_gc_allocation_stall_seconds_total{instance="a", application="shop", pid="1"}
        values: 0+3x30
      - series: tenured_gc_allocation_stall_seconds_total{instance="a", application="shop", pid="2"}
        values: 0x11 20x18
    alert_rule_test:
      - {eval_time: 10m, alertname: TenuredAllocationStalls}
      - eval_time: 15m
        alertname: TenuredAllocationStalls
        exp_alerts:
          - exp_labels: {instance: a, application: shop, pid: "1", severity: warning}
            exp_annotations:
              summary: shop allocates faster than its collector frees
              description: Threads of process 1 on a wait for memory for 50ms in each second.
              runbook: docs/alerts.md#tenuredallocationstalls
