# Downwind on PostgreSQL and Celery. The secrets are in .env, which `downwind init --compose` writes.
#
#   docker compose up airflow-init
#   docker compose up

# For every service. The worker runs your code, so no key belongs here or in config/.
x-settings: &settings
  AIRFLOW_CONFIG: /opt/airflow/config/airflow.cfg
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__DAGS_FOLDER: /opt/airflow/dags
  AIRFLOW__CORE__PLUGINS_FOLDER: /opt/airflow/plugins
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run downwind init --compose}@redis:6379/0
  # Whose meaning a DAG gets when it is valid in both Airflow 2 and 3.
  DOWNWIND_AIRFLOW_GENERATION: "3"

x-server-settings: &server-settings
  <<: *settings
  DOWNWIND_DATABASE_URL: postgresql://downwind:${POSTGRES_PASSWORD:?run downwind init --compose}@postgres:5432/downwind
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run downwind init --compose}
  AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run downwind init --compose}
  AIRFLOW__API__BASE_URL: http://localhost:${PORT:-8080}
  AIRFLOW__LOGGING__BASE_LOG_FOLDER: /opt/airflow/logs

x-downwind: &downwind
  build:
    context: .
    args:
      AIRFLOW_UID: ${AIRFLOW_UID:-50000}
  user: "${AIRFLOW_UID:-50000}:0"
  restart: unless-stopped

x-server: &server
  <<: *downwind
  environment: *server-settings
  networks: [default, database]
  volumes:
    - ./dags:/opt/airflow/dags
    - ./plugins:/opt/airflow/plugins
    - ./config:/opt/airflow/config
    - ./logs:/opt/airflow/logs
  depends_on:
    airflow-init: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-probe: &probe
  interval: 10s
  timeout: 10s
  retries: 5
  start_period: 30s

services:
  postgres:
    image: postgres:16
    environment:
      POSTGRES_USER: downwind
      POSTGRES_DB: downwind
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run downwind init --compose}
    networks: [database]
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      <<: *probe
      # Over TCP, because the server that sets up a new database listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=downwind]

  redis:
    image: redis:7.2
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run downwind init --compose}
    # The password stays off the command line. Nothing is saved, as the scheduler sends again whatever is lost.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        port 6379
        save ""
        requirepass "$$REDISCLI_AUTH"
        END
    restart: unless-stopped
    healthcheck:
      <<: *probe
      test: [CMD, redis-cli, -e, -p, "6379", ping]

  airflow-init:
    <<: *server
    command: [downwind, db, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  api-server:
    <<: *server
    command: [downwind, api-server, --host, 0.0.0.0, --port, "8080"]
    environment:
      <<: *server-settings
      DOWNWIND_ADMIN_PASSWORD: ${ADMIN_PASSWORD:?run downwind init --compose}
    ports:
      - "127.0.0.1:${PORT:-8080}:8080"
    healthcheck:
      <<: *probe
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8080/api/v2/monitor/health"]

  scheduler:
    <<: *server
    command: [downwind, scheduler]
    stop_grace_period: 45s
    healthcheck:
      <<: *probe
      test: [CMD, downwind, jobs, check, --local]

  # For more: docker compose up --scale worker=3
  worker:
    <<: *downwind
    command: [downwind, celery, worker]
    environment: *settings
    volumes:
      - ./dags:/opt/airflow/dags
      - ./plugins:/opt/airflow/plugins
      - ./config:/opt/airflow/config
    depends_on:
      api-server: {condition: service_healthy}
      redis: {condition: service_healthy}
    # How long running tasks have to finish.
    stop_grace_period: 5m
    healthcheck:
      <<: *probe
      test: [CMD, downwind, celery, health]

networks:
  database:
    internal: true

volumes:
  postgres:
