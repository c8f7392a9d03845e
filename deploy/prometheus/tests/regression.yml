rule_files: [../rules.yml]
group_eval_order: [tenured-pause-regression, tenured-applications, tenured-runtimes, tenured-daemon]

tests:
  - name: a deploy's regression fires, names its phase, holds for 6 hours and ends with the rollback
    interval: 1m
    input_series:
      # 20 pauses a minute: of 10 ms until minute 60, of 20 ms until minute 440, then of 10 ms again.
      - series: tenured_runtime_start_time_seconds{job="j", instance="a", application="shop \"eu\"", pid="2"}
        values: _x60 3600x379 stale
      - series: tenured_runtime_start_time_seconds{job="j", instance="a", application="shop \"eu\"", pid="3"}
        values: _x440 26400x20
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="shop \"eu\"", pid="1", kind="young"}
        values: 0+20x59 stale
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="shop \"eu\"", pid="2", kind="young"}
        values: _x60 0+20x379 stale
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="shop \"eu\"", pid="3", kind="young"}
        values: _x440 0+20x20
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="shop \"eu\"", pid="1", kind="young"}
        values: 0+0.2x59 stale
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="shop \"eu\"", pid="2", kind="young"}
        values: _x60 0+0.4x379 stale
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="shop \"eu\"", pid="3", kind="young"}
        values: _x440 0+0.2x20
      # Scanning is the longest phase, but it is copying that grows, from 1 ms to 9 ms.
      - series: tenured_gc_phase_pauses_total{job="j", instance="a", application="shop \"eu\"", pid="1", kind="young"}
        values: 0+20x59 stale
      - series: tenured_gc_phase_pauses_total{job="j", instance="a", application="shop \"eu\"", pid="2", kind="young"}
        values: _x60 0+20x30 stale
      - series: tenured_gc_phase_seconds_total{job="j", instance="a", application="shop \"eu\"", pid="1", kind="young", phase="copy"}
        values: 0+0.02x59 stale
      - series: tenured_gc_phase_seconds_total{job="j", instance="a", application="shop \"eu\"", pid="2", kind="young", phase="copy"}
        values: _x60 0+0.18x30 stale
      - series: tenured_gc_phase_seconds_total{job="j", instance="a", application="shop \"eu\"", pid="1", kind="young", phase="scan"}
        values: 0+0.18x59 stale
      - series: tenured_gc_phase_seconds_total{job="j", instance="a", application="shop \"eu\"", pid="2", kind="young", phase="scan"}
        values: _x60 0+0.22x30 stale
    alert_rule_test:
      - {eval_time: 60m, alertname: TenuredPauseRegression}
      - eval_time: 75m
        alertname: TenuredPauseRegression
        exp_alerts:
          - exp_labels: &shop {job: j, application: shop "eu", kind: young, severity: critical}
            exp_annotations:
              summary: 'shop "eu": young GC pauses have become longer'
              description: >-
                The mean young pause of shop "eu" went from 10ms to 20ms.
                The phase that grew most is copy, by 8ms a pause.
              runbook: docs/alerts.md#tenuredpauseregression
      - eval_time: 440m
        alertname: TenuredPauseRegression
        exp_alerts:
          - exp_labels: *shop
            exp_annotations:
              summary: 'shop "eu": young GC pauses have become longer'
              description: The mean young pause of shop "eu" went from 10ms to 20ms.
              runbook: docs/alerts.md#tenuredpauseregression
      - {eval_time: 460m, alertname: TenuredPauseRegression}

  - name: what is no regression never fires
    interval: 1m
    input_series:
      # A restart, whose first 3 minutes have pauses 50 times as long.
      - series: tenured_runtime_start_time_seconds{job="j", instance="a", application="restarted", pid="2"}
        values: _x60 3600x30
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="restarted", pid="1", kind="young"}
        values: 0+20x59 stale
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="restarted", pid="2", kind="young"}
        values: _x60 0+20x30
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="restarted", pid="1", kind="young"}
        values: 0+0.2x59 stale
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="restarted", pid="2", kind="young"}
        values: _x60 0+10x3 30.2+0.2x26
      # Three times the traffic.
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="busier", pid="3", kind="young"}
        values: 0+20x60 1260+60x29
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="busier", pid="3", kind="young"}
        values: 0+0.2x60 12.6+0.6x29
      # From 0.1 ms to 0.5 ms.
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="tiny", pid="4", kind="cycle"}
        values: 0+20x90
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="tiny", pid="4", kind="cycle"}
        values: 0+0.002x60 0.13+0.01x29
      # A full collection every 20 minutes, of which the last is slow.
      - series: tenured_gc_pause_seconds_count{job="j", instance="a", application="rare", pid="5", kind="full"}
        values: 0x19 1x19 2x19 3x19 4x10
      - series: tenured_gc_pause_seconds_sum{job="j", instance="a", application="rare", pid="5", kind="full"}
        values: 0x19 1x19 2x19 3x19 9x10
      # The daemon is down for 3 minutes, and then counts from 0.
      - series: up{job="tenured", instance="b"}
        values: 1x59 0x2 1x27
      - series: tenured_gc_pause_seconds_count{job="tenured", instance="b", application="old", pid="6", kind="young"}
        values: 0+20x59 stale _ _ 0+20x27
      - series: tenured_gc_pause_seconds_sum{job="tenured", instance="b", application="old", pid="6", kind="young"}
        values: 0+0.2x59 stale _ _ 0+0.2x27
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[90m])
        eval_time: 90m
      - expr: count(application:tenured_gc_pause_ratio:to_baseline)
        eval_time: 90m
        exp_samples: [{value: 4}]

  - name: a longer tail fires, and one burst does not
    interval: 1m
    input_series:
      # 100 pauses a minute below 10 ms. From minute 70, 2 of them take 50 to 100 ms.
      - series: tenured_gc_pause_seconds_count{job="j", application="shop", kind="young"}
        values: 0+100x140
      - series: tenured_gc_pause_seconds_bucket{job="j", application="shop", kind="young", le="0.01"}
        values: 0+100x70 7098+98x69
      - series: tenured_gc_pause_seconds_bucket{job="j", application="shop", kind="young", le="0.05"}
        values: 0+100x70 7098+98x69
      - series: tenured_gc_pause_seconds_bucket{job="j", application="shop", kind="young", le="0.1"}
        values: 0+100x140
      - series: tenured_gc_pause_seconds_bucket{job="j", application="shop", kind="young", le="+Inf"}
        values: 0+100x140
      # Only minute 89 is slow.
      - series: tenured_gc_pause_seconds_count{job="j", application="burst", kind="young"}
        values: 0+100x140
      - series: tenured_gc_pause_seconds_bucket{job="j", application="burst", kind="young", le="0.01"}
        values: 0+100x88 8800+100x51
      - series: tenured_gc_pause_seconds_bucket{job="j", application="burst", kind="young", le="0.1"}
        values: 0+100x140
      - series: tenured_gc_pause_seconds_bucket{job="j", application="burst", kind="young", le="+Inf"}
        values: 0+100x140
    alert_rule_test:
      - {eval_time: 100m, alertname: TenuredTailPauseRegression}
      - eval_time: 125m
        alertname: TenuredTailPauseRegression
        exp_alerts:
          - exp_labels: {job: j, application: shop, kind: young, severity: warning}
            exp_annotations:
              summary: "shop: the longest young GC pauses have doubled"
              description: The 99th percentile of young pauses of shop went from 9.9ms to 75ms.
              runbook: docs/alerts.md#tenuredtailpauseregression
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing", application="burst"}[140m])
        eval_time: 140m
