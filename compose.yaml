# The review desk behind nginx. docs/deployment.md says what to put into ./deployment.
services:
  nginx:
    image: nginx:stable
    ports: ["443:443"]
    volumes:
      - ./deployment/nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./deployment/cataloguers:/etc/nginx/cataloguers:ro
      - ./deployment/labels.pem:/etc/ssl/certs/labels.pem:ro
      - ./deployment/labels.key:/etc/ssl/private/labels.key:ro
    restart: unless-stopped

  mltc:
    build: .
    # It listens on nginx's loopback, so nobody reaches it without signing in.
    network_mode: service:nginx
    depends_on:
      nginx: {condition: service_started, restart: true}
    command:
      - serve
      - /models/subjects
      - --allow-host=${MLTC_HOST:?Set MLTC_HOST to nginx's server_name}
      - --user-header=X-Remote-User
    volumes:
      - ./deployment/subjects:/models/subjects:ro
      - reviews:/reviews
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  reviews:
