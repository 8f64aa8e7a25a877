"""The same assets with their steps on Celery workers. Loaded only if PIPELINE_REDIS is set."""
