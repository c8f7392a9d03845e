# tenured's recording rules and alerts. docs/alerts.md explains them and holds the runbook.
#
# They assume that these groups are evaluated once a minute, and a scrape at least as often.
groups:
  - name: tenured-pause-regression
    interval: 1m
    rules:
      # A runtime's first 3 minutes are class loading and JIT. They leave a 2-minute rate at minute 5.
      - record: runtime:tenured_age_seconds:warming_up
        expr: time() - last_over_time(tenured_runtime_start_time_seconds[5m]) < 5 * 60

      - record: application:tenured_gc_pause_seconds_count:warm_rate2m
        expr: |
          sum by (job, application, kind) (
            rate(tenured_gc_pause_seconds_count[2m])
            unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
          )

      - record: application:tenured_gc_pause_seconds_sum:warm_rate2m
        expr: |
          sum by (job, application, kind) (
            rate(tenured_gc_pause_seconds_sum[2m])
            unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
          )

      # Exists only below 3 pauses a minute.
      - record: application:tenured_gc_pauses:quiet_increase1h
        expr: sum_over_time(application:tenured_gc_pause_seconds_count:warm_rate2m[1h]) * 60 < 180

      # The mean pause of the last 10 minutes or, if quiet, of the last hour. It needs 20 pauses.
      - record: application:tenured_gc_pause_seconds:recent
        expr: |
          (
            sum_over_time(application:tenured_gc_pause_seconds_sum:warm_rate2m[10m])
            / (sum_over_time(application:tenured_gc_pause_seconds_count:warm_rate2m[10m]) >= 20 / 60)
            unless application:tenured_gc_pauses:quiet_increase1h
          ) or (
            sum_over_time(application:tenured_gc_pause_seconds_sum:warm_rate2m[1h]) * 60
            / (application:tenured_gc_pauses:quiet_increase1h >= 20)
          )

      # Held during a regression. Otherwise the 45 healthy minutes before the recent window.
      - record: application:tenured_gc_pause_seconds:baseline
        expr: |
          (
            last_over_time(application:tenured_gc_pause_seconds:baseline[1h])
            and last_over_time(application:tenured_regression_start_time_seconds:latched[1h]) > 0
          ) or (
            avg_over_time(application:tenured_gc_pause_seconds:healthy[45m] offset 12m)
            and count_over_time(application:tenured_gc_pause_seconds:healthy[45m] offset 12m) >= 15
            unless application:tenured_gc_pauses:quiet_increase1h
          ) or avg_over_time(application:tenured_gc_pause_seconds:healthy[45m] offset 1h)

      - record: application:tenured_gc_pause_ratio:to_baseline
        expr: application:tenured_gc_pause_seconds:recent / (application:tenured_gc_pause_seconds:baseline > 0)

      # When the present regression began. It is carried from one evaluation to the next, because no
      # fixed baseline can tell a regression from the daily swing six hours later.
      - record: application:tenured_regression_start_time_seconds:latched
        expr: |
          (
            # It goes on, for a day at most and while the application runs,
            (last_over_time(application:tenured_regression_start_time_seconds:latched[1h]) > 0) > time() - 1440 * 60
            and last_over_time(application:tenured_gc_pause_seconds:regressed[1h])
            # unless pauses step back down
            unless (
              1.28 * application:tenured_gc_pause_seconds:regressed
                < avg_over_time(application:tenured_gc_pause_seconds:regressed[1h] offset 10m)
              and application:tenured_gc_pause_ratio:to_baseline < 1.5
            )
            # or drift back to the baseline.
            unless avg_over_time(application:tenured_gc_pause_seconds:regressed[1h])
              < 1.03 * application:tenured_gc_pause_seconds:baseline
          )
          # It ends with a 0, which hides the earlier values from last_over_time.
          or 0 * (last_over_time(application:tenured_regression_start_time_seconds:latched[1h]) > 0)
          # It begins when 3 evaluations in a row are up by 30%, by 4 standard deviations and by 1 ms.
          or time() + 0 * (
            min_over_time(application:tenured_gc_pause_ratio:to_baseline[150s])
              > 1.3
              > 1 + 4 * sqrt(last_over_time(application:tenured_gc_pause_ratio:variance[1h]))
              > 1 + 0.001 / application:tenured_gc_pause_seconds:baseline
          )

      - record: application:tenured_gc_pause_seconds:healthy
        expr: |
          application:tenured_gc_pause_seconds:recent
          unless application:tenured_regression_start_time_seconds:latched > 0

      - record: application:tenured_gc_pause_seconds:regressed
        expr: |
          application:tenured_gc_pause_seconds:recent
          and application:tenured_regression_start_time_seconds:latched > 0

      # How far this application usually strays: a decaying average, over about 8 healthy hours, of the
      # ratio's squared distance from 1. A restless application has to regress further to page.
      - record: application:tenured_gc_pause_ratio:variance
        expr: |
          (
            last_over_time(application:tenured_gc_pause_ratio:variance[1h])
            and application:tenured_regression_start_time_seconds:latched > 0
          ) or (
            0.002 * clamp_max(abs(application:tenured_gc_pause_ratio:to_baseline - 1), 0.4) ^ 2
            + 0.998 * (
              last_over_time(application:tenured_gc_pause_ratio:variance[1h])
              or 0.07 ^ 2 + 0 * application:tenured_gc_pause_ratio:to_baseline
            )
          )

      - record: application_phase:tenured_gc_phase_seconds:warm_rate2m
        expr: |
          sum by (job, application, kind, phase) (
            rate(tenured_gc_phase_seconds_total[2m])
            unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
          )

      - record: application:tenured_gc_phase_pauses:warm_rate2m
        expr: |
          sum by (job, application, kind) (
            rate(tenured_gc_phase_pauses_total[2m])
            unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
          )

      - record: application_phase:tenured_gc_phase_seconds:mean10m
        expr: |
          sum_over_time(application_phase:tenured_gc_phase_seconds:warm_rate2m[10m])
          / ignoring (phase) group_left ()
          (sum_over_time(application:tenured_gc_phase_pauses:warm_rate2m[10m]) > 0)

      - alert: TenuredPauseRegression
        expr: |
          last_over_time(application:tenured_gc_pause_seconds:regressed[15m])
          and application:tenured_regression_start_time_seconds:latched > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.application }}: {{ $labels.kind }} GC pauses have become longer"
          description: >-
            {{ $it := printf "{job=%q, application=%q, kind=%q}" $labels.job $labels.application $labels.kind -}}
            The mean {{ $labels.kind }} pause of {{ $labels.application }} went
            {{- range print "application:tenured_gc_pause_seconds:baseline" $it | query }}
            from {{ humanizeDuration .Value }}
            {{- end }} to {{ humanizeDuration $value }}.
            {{- range print "application:tenured_regression_start_time_seconds:latched" $it | query }}
            {{- $phases := print "application_phase:tenured_gc_phase_seconds:mean10m" $it }}
            {{- $before := printf "quantile_over_time(0.5, %s[2h] @ %f offset 12m)" $phases .Value }}
            {{- range printf "topk(1, %s - %s > 0)" $phases $before | query }}
            The phase that grew most is {{ .Labels.phase }}, by {{ humanizeDuration .Value }} a pause.
            {{- end }}
            {{- end }}
          runbook: docs/alerts.md#tenuredpauseregression

  - name: tenured-applications
    interval: 1m
    rules:
      - record: application:tenured_runtimes:count
        expr: count by (job, application) (tenured_runtime_info)

      # Names each runtime's pod, where kube-state-metrics is scraped too.
      - record: runtime:tenured_runtime_info:with_pod
        expr: |
          tenured_runtime_info{pod_uid!=""}
          * on (pod_uid) group_left (namespace, pod)
          max by (pod_uid, namespace, pod) (label_replace(kube_pod_info, "pod_uid", "$1", "uid", "(.+)"))

      - record: runtime:tenured_gc_pause_seconds_sum:rate5m
        expr: sum without (kind) (rate(tenured_gc_pause_seconds_sum[5m]))

      - record: application:tenured_gc_paused_ratio:avg5m
        expr: avg by (job, application) (runtime:tenured_gc_pause_seconds_sum:rate5m)

      - record: application:tenured_gc_paused_ratio:max5m
        expr: max by (job, application) (runtime:tenured_gc_pause_seconds_sum:rate5m)

      - record: application:tenured_promotion_headroom_ratio:min
        expr: min by (job, application) (tenured_promotion_headroom_ratio)

      - record: application:tenured_forecast_heap_exhaustion_seconds:min
        expr: min by (job, application) (tenured_forecast_heap_exhaustion_seconds{bound="expected"})

      - record: application_le:tenured_gc_pause_seconds_bucket:warm_rate2m
        expr: |
          sum by (job, application, kind, le) (
            rate(tenured_gc_pause_seconds_bucket[2m])
            unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
          )

      # Needs 200 pauses, so that it is not merely the longest.
      - record: application:tenured_gc_pause_seconds:p99_30m
        expr: |
          histogram_quantile(0.99, sum_over_time(application_le:tenured_gc_pause_seconds_bucket:warm_rate2m[30m]))
          and sum_over_time(application:tenured_gc_pause_seconds_count:warm_rate2m[30m]) >= 200 / 60

      - record: application:tenured_gc_pause_seconds:p99_baseline
        expr: quantile_over_time(0.75, application:tenured_gc_pause_seconds:p99_30m[1d] offset 1h)

      - alert: TenuredTailPauseRegression
        expr: |
          application:tenured_gc_pause_seconds:p99_30m
            > 2 * application:tenured_gc_pause_seconds:p99_baseline
            > 0.01 + application:tenured_gc_pause_seconds:p99_baseline
        # Longer than the window, so that one burst of long pauses is not enough.
        for: 35m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }}: the longest {{ $labels.kind }} GC pauses have doubled"
          description: >-
            {{ $it := printf "{job=%q, application=%q, kind=%q}" $labels.job $labels.application $labels.kind -}}
            The 99th percentile of {{ $labels.kind }} pauses of {{ $labels.application }} went
            {{- range print "application:tenured_gc_pause_seconds:p99_baseline" $it | query }}
            from {{ humanizeDuration .Value }}
            {{- end }} to {{ humanizeDuration $value }}.
          runbook: docs/alerts.md#tenuredtailpauseregression

      - alert: TenuredGcCostHigh
        expr: |
          runtime:tenured_gc_pause_seconds_sum:rate5m > 0.1
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} spends over 10% of its time in GC pauses"
          description: >-
            Process {{ $labels.pid }} on {{ $labels.instance }} is paused
            {{ humanizePercentage $value }} of the time.
          runbook: docs/alerts.md#tenuredgccosthigh

  - name: tenured-runtimes
    interval: 1m
    rules:
      # Full collections are left to TenuredRepeatedFullCollections: no collector holds them to a goal.
      - alert: TenuredPauseOverGoal
        expr: |
          max without (kind, percentile) (tenured_gc_pause_window_seconds{kind!="full", percentile="99"})
            > tenured_gc_pause_goal_seconds
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
        # Longer than the daemon's window, so that one pause is not enough.
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} keeps missing its GC pause goal"
          description: >-
            The 99th percentile pause of process {{ $labels.pid }} on {{ $labels.instance }}
            is {{ humanizeDuration $value }}.
          runbook: docs/alerts.md#tenuredpauseovergoal

      - alert: TenuredPauseStillRunning
        expr: tenured_gc_pause_in_progress_seconds > 30
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.application }} is frozen in a GC pause"
          description: >-
            Process {{ $labels.pid }} on {{ $labels.instance }} has been in one pause
            for {{ humanizeDuration $value }}.
          runbook: docs/alerts.md#tenuredpausestillrunning

      # Parallel and Serial fill the old generation by design, and then collect it.
      - alert: TenuredPromotionAboutToFail
        expr: |
          tenured_promotion_headroom_ratio < 2
          and on (job, instance, pid) tenured_runtime_info{collector=~"g1|cms"}
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} is running out of room to promote into"
          description: >-
            The old generation of process {{ $labels.pid }} on {{ $labels.instance }} can take
            {{ printf "%.1f" $value }} more young collections.
          runbook: docs/alerts.md#tenuredpromotionabouttofail

      - record: runtime:tenured_forecast_heap_exhaustion_seconds:soon
        expr: |
          max without (bound) (tenured_forecast_heap_exhaustion_seconds{bound="expected"}) < 3600
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up

      # Not `for`: the forecast lapses whenever a burst hides the trend, and that would start it over.
      - alert: TenuredHeapExhaustionForecast
        expr: |
          last_over_time(runtime:tenured_forecast_heap_exhaustion_seconds:soon[20m])
          and count_over_time(runtime:tenured_forecast_heap_exhaustion_seconds:soon[20m]) >= 5
          and on (job, instance, pid) tenured_runtime_info
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.application }} will run out of heap within the hour"
          description: >-
            At the present rate, live data fills the heap of process {{ $labels.pid }}
            on {{ $labels.instance }} in {{ humanizeDuration $value }}.
          runbook: docs/alerts.md#tenuredheapexhaustionforecast

      # A concurrent collector should never need one. For Parallel and Serial they are routine until
      # they outnumber young collections. Other runtimes collect their whole heap all the time.
      - record: runtime:tenured_gc_unwanted_full_collections:warm_rate2m
        expr: |
          sum without (kind) (rate(tenured_gc_pause_seconds_count{kind="full"}[2m]) > 0)
          and on (job, instance, pid) (
            tenured_runtime_info{collector=~"g1|cms|shenandoah"}
            or (
              tenured_runtime_info{collector=~"parallel|serial"}
              and on (job, instance, pid)
              rate(tenured_gc_pause_seconds_count{kind="full"}[5m])
                > ignoring (kind) rate(tenured_gc_pause_seconds_count{kind="young"}[5m])
            )
          )
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up

      - alert: TenuredRepeatedFullCollections
        expr: round(sum_over_time(runtime:tenured_gc_unwanted_full_collections:warm_rate2m[10m]) * 60) >= 3
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.application }} keeps falling back to full collections"
          description: >-
            Process {{ $labels.pid }} on {{ $labels.instance }} had about {{ $value }} full collections
            in 10 minutes.
          runbook: docs/alerts.md#tenuredrepeatedfullcollections

      - record: runtime:tenured_gc_failures:warm_rate2m
        expr: |
          rate(tenured_gc_incidents_total{incident=~"(evacuation|promotion|concurrent_mode)_failure"}[2m]) > 0
          unless on (job, instance, pid) tenured_runtime_info{collector=~"parallel|serial"}
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up

      - alert: TenuredRepeatedEvacuationFailures
        expr: round(sum_over_time(runtime:tenured_gc_failures:warm_rate2m[10m]) * 60) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} keeps finding no room for surviving objects"
          description: >-
            Process {{ $labels.pid }} on {{ $labels.instance }} had about {{ $value }} cases
            of {{ $labels.incident }} in 10 minutes.
          runbook: docs/alerts.md#tenuredrepeatedevacuationfailures

      - alert: TenuredAllocationStalls
        expr: |
          rate(tenured_gc_allocation_stall_seconds_total[5m]) > 0.01
          unless on (job, instance, pid) runtime:tenured_age_seconds:warming_up
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} allocates faster than its collector frees"
          description: >-
            Threads of process {{ $labels.pid }} on {{ $labels.instance }} wait for memory
            for {{ humanizeDuration $value }} in each second.
          runbook: docs/alerts.md#tenuredallocationstalls

  - name: tenured-daemon
    interval: 1m
    rules:
      - alert: TenuredRecordsLost
        expr: rate(tenured_area_records_lost_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.application }} publishes faster than tenured reads"
          description: >-
            {{ humanize $value }} records a second from process {{ $labels.pid }}
            on {{ $labels.instance }} are overwritten unread.
          runbook: docs/alerts.md#tenuredrecordslost

      - alert: TenuredRuntimeUnreadable
        expr: tenured_runtime_problem{reason!="log_only"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "tenured cannot fully read {{ $labels.application }}"
          description: >-
            Metrics of process {{ $labels.pid }} on {{ $labels.instance }} are missing:
            {{ $labels.reason }}. `tenured list` on that host gives the fix.
          runbook: docs/alerts.md#tenuredruntimeunreadable

      - alert: TenuredDaemonProblem
        expr: tenured_daemon_problem == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "tenured cannot do part of its job"
          description: "The daemon on {{ $labels.instance }} reports {{ $labels.reason }}. Its log gives the fix."
          runbook: docs/alerts.md#tenureddaemonproblem

      - alert: TenuredDown
        expr: up{job=~".*tenured.*"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "tenured is not answering"
          description: "Prometheus cannot scrape {{ $labels.instance }}, so no GC alert can fire for that host."
          runbook: docs/alerts.md#tenureddown
