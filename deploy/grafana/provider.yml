apiVersion: 1
providers:
  - name: stream-fim
    type: file
    options:
      path: /etc/grafana/dashboards
