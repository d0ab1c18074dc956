services:
  spool:
    build: .
    restart: unless-stopped
    env_file:
      - {path: .env, required: false}
    volumes:
      - data:/spool/data
      # With a config file, mount it, and give it http: {listen: "0.0.0.0:8080"} for the health check.
      # - ./spool.yaml:/spool/spool.yaml:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 30s
      timeout: 5s
      start_period: 20s
    # Longer than shutdown_timeout, so that running turns can finish.
    stop_grace_period: 15s

volumes:
  data:
