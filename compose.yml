# The app on PostgreSQL. docs/server.md says how to start it.
services:
  app:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s # events in hand may take 25 to finish
    ports: ["127.0.0.1:8000:8000"] # for a TLS proxy or a tunnel on this host
    environment:
      HUMANIZE_PUBLIC_URL: ${HUMANIZE_PUBLIC_URL:?Set it to the public address}
      HUMANIZE_DATABASE_URL: postgresql://humanize:${POSTGRES_PASSWORD:?Set it to letters and digits}@database/humanize
      # Leave these three unset to create the App from the link in the log.
      HUMANIZE_APP_ID: ${HUMANIZE_APP_ID:-}
      HUMANIZE_PRIVATE_KEY: ${HUMANIZE_PRIVATE_KEY:-}
      HUMANIZE_WEBHOOK_SECRET: ${HUMANIZE_WEBHOOK_SECRET:-}
      HUMANIZE_DASHBOARD_PASSWORD: ${HUMANIZE_DASHBOARD_PASSWORD:-}
    volumes: [credentials:/data]
    depends_on:
      database: {condition: service_healthy}

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: humanize
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=humanize]
      interval: 2s
      retries: 30

volumes:
  credentials:
  database:
