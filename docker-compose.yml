# Redis, PostgreSQL and a worker that serves the demo's jobs, for development. No port is published.
#
#   docker compose up --build --detach
#   docker compose exec worker npx tsx examples/demo/enqueue.ts
#   docker compose logs --follow worker
services:
  redis:
    image: redis:8
    # Jobs must survive a restart, and must never be evicted.
    command: ['redis-server', '--appendonly', 'yes', '--maxmemory-policy', 'noeviction']
    volumes: ['redis:/data']
    healthcheck:
      test: ['CMD', 'redis-cli', 'ping']
      interval: 2s
      retries: 15

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: pillion
      POSTGRES_PASSWORD: development
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      test: ['CMD', 'pg_isready', '--host', '127.0.0.1', '--username', 'pillion']
      interval: 2s
      retries: 15

  worker:
    build: .
    init: true
    restart: on-failure
    environment:
      REDIS_URL: redis://redis:6379
      DATABASE_URL: postgres://pillion:development@postgres:5432/pillion
    # Longer than the 25 seconds that running jobs get to finish.
    stop_grace_period: 30s
    depends_on:
      redis: { condition: service_healthy }
      postgres: { condition: service_healthy }

volumes:
  redis:
  postgres:
