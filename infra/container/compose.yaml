# The whole service in one container, for a laptop or a CI job:
#
#   export HEADCOUNT_API_KEY=$(openssl rand -hex 32)
#   docker compose -f infra/container/compose.yaml up --wait
name: headcount
services:
  headcount:
    build:
      context: ../..
      dockerfile: infra/container/Dockerfile
    ports:
      - 127.0.0.1:${HEADCOUNT_PORT:-8080}:8080
    environment:
      HEADCOUNT_API_KEY: ${HEADCOUNT_API_KEY:?make one with openssl rand -hex 32}
      # Each of these is passed on if it is set.
      HEADCOUNT_VOTER_SECRET:
      HEADCOUNT_PUBLIC_GROUPS:
      HEADCOUNT_ALLOWED_ORIGINS:
      HEADCOUNT_TIME_ZONE:
      HEADCOUNT_WEBHOOK_URL:
      HEADCOUNT_WEBHOOK_SECRET:
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
volumes:
  data:
