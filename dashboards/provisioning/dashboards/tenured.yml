apiVersion: 1
providers:
  - name: tenured
    folder: tenured
    type: file
    options:
      path: /usr/share/tenured/dashboards
