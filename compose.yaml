services:
  focused:
    build: .
    # Jobs outlive the process that started them, so something has to reap them.
    init: true
    restart: unless-stopped
    ports:
      - "127.0.0.1:8300:8300"
    environment:
      FOCUSED_TOKEN: ${FOCUSED_TOKEN:?choose a secret}
      FOCUSED_READ_TOKEN: ${FOCUSED_READ_TOKEN:-}
      FOCUSED_WEBHOOK_SECRET: ${FOCUSED_WEBHOOK_SECRET:-}
    volumes:
      - collections:/srv/focused

volumes:
  collections:
