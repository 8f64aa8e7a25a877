# Copy this into a project folder that user 1000 can write to, and run: docker compose up --detach
x-pipeline: &pipeline
  image: pipeline-assets
  init: true
  restart: unless-stopped
  volumes:
    - .:/project
    # The UI stops a run through a socket in /tmp.
    - sockets:/tmp

services:
  daemon:
    <<: *pipeline
    command: exec dagster-daemon run --module-name pipeline_assets.definitions
  webserver:
    <<: *pipeline
    command: exec dagster-webserver --module-name pipeline_assets.definitions --host 0.0.0.0
    # The UI has no login.
    ports: ["127.0.0.1:3000:3000"]

volumes:
  sockets:
