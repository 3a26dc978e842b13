# A site on one Docker host. docs/deployment.md says how to start it, add TLS and add hosts.
name: deskround

x-environment: &environment
  DESKROUND_DATABASE_URL: postgresql://deskround:${POSTGRES_PASSWORD:?put one in .env}@postgres:5432/deskround
  DESKROUND_BROKER_URL: redis://:${REDIS_PASSWORD:?put one in .env}@redis:6379/0
  DESKROUND_TIME_ZONE: ${DESKROUND_TIME_ZONE:?put the school's in .env, such as Europe/Oslo}

x-deskround: &deskround
  build: {context: ., target: site}
  # It passes on any other setting of docs/running.md, such as a bucket.
  env_file: [{path: .env, required: false}]
  environment: *environment
  volumes: [data:/data, cache:/home/deskround/.cache]
  user: "10001:10001"
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-background: &background
  <<: *deskround
  # The web service migrates the database.
  depends_on: {web: {condition: service_healthy}}
  healthcheck:
    test: [CMD-SHELL, "find alive -mmin -2 | grep -q ."]
    interval: 30s
    start_period: 2m

services:
  web:
    <<: *deskround
    command: [deskround, web]
    # On loopback, where the proxy for TLS reaches it and the school's network does not.
    ports: ["127.0.0.1:${DESKROUND_PORT:-8000}:8000"]
    environment:
      <<: *environment
      DESKROUND_LISTEN_HOST: 0.0.0.0
      DESKROUND_LISTEN_PORT: "8000"
      # The proxy's requests arrive from the gateway of Docker's own network.
      DESKROUND_PROXIES: ${DESKROUND_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test:
        - CMD-SHELL
        # Docker passes a school's HTTP_PROXY on, and no proxy can reach this container's loopback.
        - no_proxy='*' python -c "import urllib.request as u; u.urlopen('http://127.0.0.1:$$DESKROUND_LISTEN_PORT/healthz')"
      interval: 10s
      start_period: 10m

  scheduler:
    <<: *background
    command: [deskround, scheduler, --alive-file, alive]

  quick:
    <<: *background
    command: [deskround, worker, quick, --alive-file, alive]

  video:
    <<: *background
    command: [deskround, worker, video, --alive-file, alive]
    # Models take every core that they can get, and pages must still answer.
    cpu_shares: 128

  research:
    <<: *background
    command: [deskround, worker, research, --alive-file, alive]
    cpu_shares: 128

  video-gpu: &gpu
    <<: *background
    profiles: [gpu]
    cpu_shares: 128
    build: {context: ., target: gpu}
    command: [deskround, worker, video, --alive-file, alive]
    environment:
      <<: *environment
      DESKROUND_DETECTOR: ${DESKROUND_GPU_DETECTOR:-detectron2:mask}
    deploy:
      resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]}}

  research-gpu:
    <<: *gpu
    command: [deskround, worker, research, --alive-file, alive]

  postgres:
    image: postgres:18
    # A failed statement, or an error's detail, can quote a pupil's name.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse, -c, max_connections=200]
    environment:
      POSTGRES_USER: deskround
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    volumes: [postgres:/var/lib/postgresql]
    user: postgres
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, deskround]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:8
    # It keeps nothing on disk. The scheduler sends again whatever a restart loses.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put one in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put one in .env}
    user: redis
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  cache:
  data:
  postgres:
