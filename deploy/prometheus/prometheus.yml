# The host names are those of ../compose.yaml.
global:
  scrape_interval: 15s

rule_files: [rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # TenuredDown looks for "tenured" in the job's name.
  - job_name: tenured
    static_configs:
      - targets: ["tenured:10074"]
