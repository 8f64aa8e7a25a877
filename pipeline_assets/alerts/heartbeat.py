"""Pings in the manner of Healthchecks.io, for a monitor that notices when they stop."""

import logging

import httpx

from pipeline_assets.alerts.channels import Say, concealed
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.secrets import Secrets, names_in
from pipeline_assets.sources.source import Source

_TRIES = 2
_SECONDS = 10
# The smaller of the sizes at which the service cuts a body.
_MAX_BYTES = 10_000


def ping(source: Source, signal: str, run_id: str, text: str, say: Say) -> None:
    """`signal` is added to the URL's path."""
    written = source.spec.heartbeat or ""
    # It logs each URL, and this one is a credential.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    try:
        url = httpx.URL(
            Secrets(names_in(written), source.project.environment()).reveal_url(written)
        )
        path = url.path.rstrip("/") + signal if signal else url.path
        url = url.copy_with(path=path).copy_merge_params({"rid": run_id} if run_id else {})
        fault = _post(url, concealed(source, text).encode()[:_MAX_BYTES])
    except PipelineError as error:
        fault = str(error)
    except httpx.InvalidURL:
        fault = "it is not a web address. Check `heartbeat`."
    if fault:
        say(f"{source.name}: the heartbeat was not taken: {fault}")


def _post(url: httpx.URL, body: bytes) -> str:
    """Why the ping did not count, or ""."""
    fault = ""
    for _ in range(_TRIES):
        try:
            reply = httpx.post(url, content=body, timeout=_SECONDS, follow_redirects=True)
        except httpx.HTTPError as error:
            fault = f"it could not be reached ({type(error).__name__})."
            continue
        if reply.is_success:
            # As in `OK (not found)` and `OK (rate limited)`, which come with status 200.
            return f"it answered `{reply.text[:40]}`." if reply.text.startswith("OK (") else ""
        fault = f"it answered {reply.status_code}."
        if not reply.is_server_error:
            break
    return fault
