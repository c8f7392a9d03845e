# tenured, Prometheus, Alertmanager and Grafana on one Linux host. See docs/deployment.md.
name: tenured

services:
  tenured:
    build: ..
    image: tenured:0.1.0
    restart: unless-stopped
    pid: host
    read_only: true
    cap_drop: [ALL]
    cap_add: [DAC_READ_SEARCH, SYS_PTRACE]
    security_opt:
      - no-new-privileges:true
      # The default AppArmor and SELinux profiles hide the processes outside the container.
      - apparmor:unconfined
      - label:disable
    volumes:
      - /dev/shm/tenured:/dev/shm/tenured
    ports: ["127.0.0.1:10074:10074"]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: docker.io/prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    volumes:
      - ./alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /usr/share/tenured/dashboards/fleet.json
      PROMETHEUS_URL: http://prometheus:9090
    volumes:
      - ../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ../dashboards/json:/usr/share/tenured/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

  # Something to watch. Start it again with PERCENT_CACHED=10 for a regression.
  workload:
    profiles: [demo]
    image: docker.io/library/eclipse-temurin:21-jdk
    environment:
      TENURED_APPLICATION: workload
    command:
      - java
      - -XX:+UseG1GC
      - -Xmx256m
      - -Xmn64m
      - -Xlog:gc*,gc+phases=debug:file=/tmp/gc.log
      - /examples/Workload.java
      - "100"
      - ${PERCENT_CACHED:-2}
    volumes:
      - ../examples:/examples:ro

volumes:
  prometheus:
  alertmanager:
