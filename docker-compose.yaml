# Airflow, PostgreSQL and a mail catcher, with the demo loaded. See docs/airflow.md.
#
#   docker compose up --build --wait
#   docker compose exec api-server cat /state/passwords.json
#
# Airflow is at http://127.0.0.1:8080, and the mail at http://127.0.0.1:8025.
# Every password and key is generated on the first start, and stays in the `state` volume.
# scripts/local_airflow.py runs the same commands and environment without containers.
name: psi-tasks

x-airflow: &airflow
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - {path: .env, required: false}   # the variables that your own config's URLs name
  environment:
    PSI_CONFIG: ${PSI_COMPOSE_CONFIG:-/state/config}   # /opt/psi/config is ./config
    PSI_STATE: /state
    PSI_POSTGRES: postgres:5432
    PSI_REDIS: redis:6379
    PSI_MAIL: mail:1025
    AIRFLOW_CONFIG: /state/airflow.cfg   # holds the secrets
    AIRFLOW__API__BASE_URL: http://127.0.0.1:${PSI_AIRFLOW_PORT:-8080}
    AIRFLOW__CELERY__WORKER_CONCURRENCY: "4"
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__DAGS_FOLDER: /opt/psi/dags
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: ${PSI_EXECUTOR:-LocalExecutor}
    AIRFLOW__CORE__HOSTNAME_CALLABLE: socket.gethostname
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__PARALLELISM: ${PSI_PARALLELISM:-8}
    AIRFLOW__CORE__PLUGINS_FOLDER: /opt/psi/plugins
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /state/passwords.json
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin,viewer:viewer
    AIRFLOW__LOGGING__BASE_LOG_FOLDER: /state/logs   # shared, so no log server is needed
    GX_ANALYTICS_ENABLED: "false"
    SCARF_ANALYTICS: "false"
  volumes:
    - state:/state
    - ./config:/opt/psi/config:ro
  depends_on:
    init: {condition: service_completed_successfully}

x-health: &health
  interval: 15s
  timeout: 30s
  retries: 5
  start_period: 60s

services:
  secrets:
    <<: *airflow
    command: [python, /opt/psi/deploy/prepare.py, secrets]
    restart: "no"
    depends_on: {}

  # Three databases, each with its own role: airflow, warehouse (the demo's) and store.
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: psi
      POSTGRES_PASSWORD_FILE: /state/secrets/postgres
    volumes:
      - postgres:/var/lib/postgresql/data
      - state:/state:ro
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, psi]
      interval: 5s
    depends_on:
      secrets: {condition: service_completed_successfully}

  mail:
    image: axllent/mailpit:v1.27
    restart: unless-stopped
    environment:
      MP_DISABLE_VERSION_CHECK: "true"
    ports:
      - 127.0.0.1:${PSI_MAIL_PORT:-8025}:8025
    healthcheck:
      <<: *health
      test: [CMD, /mailpit, readyz]
      interval: 5s

  init:
    <<: *airflow
    command: [python, /opt/psi/deploy/prepare.py, init]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      mail: {condition: service_healthy}

  api-server:
    <<: *airflow
    # 0.0.0.0 is the container's own network. The host's side is loopback.
    command: [airflow, api-server, --host, 0.0.0.0, --port, "8080"]
    ports:
      - 127.0.0.1:${PSI_AIRFLOW_PORT:-8080}:8080
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]
    depends_on:
      api-server: {condition: service_healthy}

  # No monitor defers a task, but without a triggerer Airflow's home page shows a fault.
  triggerer:
    <<: *airflow
    command: [airflow, triggerer, --skip-serve-logs]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local]

  # PSI_EXECUTOR=CeleryExecutor docker compose --profile celery up --build --wait
  redis:
    profiles: [celery]
    image: redis:7.2
    restart: unless-stopped
    command:
      - sh
      - -c
      - exec docker-entrypoint.sh redis-server --requirepass "$$(cat /state/secrets/redis)"
    volumes:
      - state:/state:ro
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /state/secrets/redis)" redis-cli ping | grep PONG']
      interval: 5s
    depends_on:
      secrets: {condition: service_completed_successfully}

  worker:
    <<: *airflow
    profiles: [celery]
    command: [airflow, celery, worker, --skip-serve-logs, --pid, /run/psi/worker.pid]
    tmpfs: ["/run/psi:mode=1777"]   # so that a restart meets no stale pid file
    deploy: {replicas: 2}
    healthcheck:
      <<: *health
      test:
        - CMD-SHELL
        - >-
          celery --app airflow.providers.celery.executors.celery_executor.app
          inspect ping --timeout 10 --destination "celery@$$(hostname)"
    depends_on:
      api-server: {condition: service_healthy}
      redis: {condition: service_healthy}

volumes:
  postgres:
  state:
