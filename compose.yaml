# Two APIs and three workers that share no disk. docs/deployment.md explains each part.
#
#   export MODELBLAME_ADMIN_TOKEN=$(openssl rand -hex 24) STORE_PASSWORD=$(openssl rand -hex 24)
#   docker compose up --build

x-keys: &keys
  AWS_ACCESS_KEY_ID: modelblame
  AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD:?Set STORE_PASSWORD}

x-modelblame: &modelblame
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 15s
  environment:
    <<: *keys
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    MODELBLAME_ADMIN_TOKEN: ${MODELBLAME_ADMIN_TOKEN:?Set MODELBLAME_ADMIN_TOKEN}
    MODELBLAME_ARTIFACTS_URL: s3://modelblame
    MODELBLAME_DATABASE_URL: postgresql://modelblame:${STORE_PASSWORD}@postgres/modelblame
    MODELBLAME_REDIS_URL: redis://:${STORE_PASSWORD}@redis
    MODELBLAME_PUBLIC_URL: http://127.0.0.1:8000
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
    bucket: {condition: service_completed_successfully}

x-api: &api
  <<: *modelblame
  command: [api, --host, 0.0.0.0]

x-worker: &worker
  <<: *modelblame
  healthcheck: {disable: true}  # A worker serves no HTTP.

services:
  api:
    <<: *api
    ports: ["127.0.0.1:8000:8000"]
  second-api:
    <<: *api
    ports: ["127.0.0.1:8001:8000"]
  quick-worker:
    <<: *worker
    command: [worker, --quick-only]
  worker:
    <<: *worker
    command: [worker]
    deploy: {replicas: 2}

  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${STORE_PASSWORD}"]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: modelblame
      POSTGRES_PASSWORD: ${STORE_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=modelblame]
      interval: 2s
      retries: 30

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port checks credentials, so only it is open to the other containers.
    command: [server, -s3, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -master.telemetry=false]
    environment: *keys
    volumes: ["seaweedfs:/data"]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60

  bucket:
    <<: *worker
    restart: "no"
    entrypoint: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('modelblame', exist_ok=True)"]
    depends_on:
      seaweedfs: {condition: service_healthy}

volumes:
  postgres:
  seaweedfs:
