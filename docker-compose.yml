# A whole installation on one machine, fed by a simulated chain. See docs/guides/deploy.md.
name: stream-fim

x-stream-fim: &stream-fim
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_RETENTION_HOURS: 24
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 10s
      retries: 12

  worker:
    <<: *stream-fim
    command: [worker]
    deploy:
      replicas: 2
    # A volume of its own for each replica. A new one is filled from Kafka.
    volumes: [/var/lib/stream-fim]
    stop_grace_period: 30s
    environment:
      STREAM_FIM_BROKER: kafka:19092
      STREAM_FIM_HTTP: 0.0.0.0:6066
      STREAM_FIM_WINDOW: 10m
      STREAM_FIM_SLIDE: 10s
      STREAM_FIM_SCOPE: store
      STREAM_FIM_SHARDS: 4

  feed:
    <<: *stream-fim
    init: true
    entrypoint: [sh, -c, "python -m stream_fim.simulation | stream-fim produce -"]
    environment:
      STREAM_FIM_BROKER: kafka:19092

  dashboard:
    <<: *stream-fim
    command: [serve]
    ports: ["127.0.0.1:6067:6067"]
    environment:
      STREAM_FIM_BROKER: kafka:19092
      STREAM_FIM_HTTP: 0.0.0.0:6067
      STREAM_FIM_TOKEN: ${STREAM_FIM_TOKEN:?set it to a secret of 16 characters or more}

  notify:
    <<: *stream-fim
    command: [notify]
    # It starts with `--profile notify`, given either of the two variables.
    profiles: [notify]
    environment:
      STREAM_FIM_BROKER: kafka:19092
      STREAM_FIM_TO:
      STREAM_FIM_ALERTMANAGER:

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/stream-fim.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/stream-fim.json:ro
    environment:
      # Anyone on this machine can look, and nobody can log in as the default administrator.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/stream-fim.json

volumes:
  kafka:
  prometheus:
