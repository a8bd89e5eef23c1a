# Keepsake on one host. docs/operations.md has the commands.
name: keepsake

x-keepsake: &keepsake
  image: keepsake
  pull_policy: never
  read_only: true
  # A large export is spooled here.
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-service: &service
  <<: *keepsake
  restart: unless-stopped
  # Above the services' own deadlines for draining, which ends as soon as their work does.
  stop_grace_period: 190s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }
  # Model keys and any other settings.
  env_file: [{ path: settings.env, required: false }]

x-storage: &storage
  DATABASE_URL: postgresql://keepsake:${SERVICE_PASSWORD:?set it in deploy/.env}@postgres/keepsake
  REDIS_URL: redis://:${SERVICE_PASSWORD}@redis

services:
  gateway:
    <<: *service
    command: [chat-gateway]
    environment:
      <<: *storage
      KEEPSAKE_API_KEY: ${KEEPSAKE_API_KEY:?set it in deploy/.env}
      KEEPSAKE_GRPC_ADDR: 0.0.0.0:50051
      KEEPSAKE_HTTP_ADDR: 0.0.0.0:8420
      KEEPSAKE_WRITER_URL: http://writer:50052
    ports: [127.0.0.1:50051:50051, 127.0.0.1:8420:8420]

  writer:
    <<: *service
    command: [memory-writer]
    environment:
      <<: *storage
      KEEPSAKE_WRITER_ADDR: 0.0.0.0:50052

  migrate:
    <<: *keepsake
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [keepsake, migrate]
    environment:
      DATABASE_URL: postgresql://postgres:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/keepsake
      KEEPSAKE_SERVICE_ROLE: keepsake
      KEEPSAKE_SERVICE_PASSWORD: ${SERVICE_PASSWORD}
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: pgvector/pgvector:pg18
    # Statements and the details of errors can quote what users said.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_DB: keepsake
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      # Over TCP, which opens only when the first start has set the database up.
      test: [CMD, pg_isready, --host=127.0.0.1]
      interval: 2s
      retries: 60
    restart: unless-stopped
    shm_size: 256mb
    volumes: [postgres:/var/lib/postgresql]

  redis:
    image: redis:8
    # Only a cache: bounded, with nothing on disk.
    command:
      - redis-server
      - --save
      - ""
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - allkeys-lru
      - --requirepass
      - ${SERVICE_PASSWORD}
    restart: unless-stopped

volumes:
  postgres:
