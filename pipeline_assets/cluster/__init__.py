"""All that knows of Celery, Redis and PostgreSQL's locks. One machine never imports it."""
