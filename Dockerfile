# The `pipeline` command. Mount a project folder at /project; see docs/recipes.md.
FROM python:3.11-slim

# For instance: --build-arg EXTRAS="[postgres,s3]"
ARG EXTRAS=""
COPY pyproject.toml README.md requirements.lock /src/
COPY pipeline_assets /src/pipeline_assets
RUN pip install --no-cache-dir --constraint /src/requirements.lock "/src${EXTRAS}" \
    && rm -r /src \
    && useradd --create-home --uid 1000 pipeline \
    && install -d -o pipeline /project

USER pipeline
WORKDIR /project
ENTRYPOINT ["pipeline"]
CMD ["run"]
