route:
  receiver: tickets
  # One notification for an application, however many of its processes are affected.
  group_by: [alertname, job, application]
  group_wait: 30s
  routes:
    - matchers: [severity = critical]
      receiver: pager

# Until they are given somewhere to send to, alerts show only on Alertmanager's own page.
receivers:
  - name: pager
    # webhook_configs: [{url: "https://pager.example.org/hook"}]
  - name: tickets
    # webhook_configs: [{url: "https://tickets.example.org/hook"}]

inhibit_rules:
  - source_matchers: [alertname = TenuredPauseRegression]
    target_matchers: [alertname = TenuredTailPauseRegression]
    equal: [job, application, kind]
  # A heap that is too full sets off all of these.
  - source_matchers: [alertname =~ "Tenured(HeapExhaustionForecast|RepeatedFullCollections)"]
    target_matchers:
      - alertname =~ "Tenured(GcCostHigh|PauseOverGoal|PromotionAboutToFail|RepeatedEvacuationFailures)"
    equal: [job, instance, pid]
