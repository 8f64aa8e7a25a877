"""The errors that fetching a page can raise."""

import orjson

from pipeline_assets.project.errors import PipelineError

UNTRUSTED = "has a TLS certificate that is not trusted"
# 430 is Shopify's answer to a client that asks too often.
RATE_LIMITED = (429, 430)
_MAX_MESSAGE = 200


class FetchError(Exception):
    """`reason` is short and the same for like failures, so that they can be counted."""

    def __init__(self, reason: str, *, retry: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.retry = retry


class HostGivenUp(FetchError):
    """The host is down, or asks for a longer pause than a crawl waits."""


class CannotFetch(PipelineError):
    """No other page would fare better, so the crawl stops at once. It can be resumed."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(f"Fetching stopped: {problem}. {fix}")
        self.problem = problem


class CapReached(CannotFetch):
    def __init__(self, problem: str) -> None:
        super().__init__(problem, "Raise that cap to go on.")


def stated_error(body: bytes) -> str:
    """The message of an API's JSON error, or ""."""
    try:
        reply = orjson.loads(body)
    except orjson.JSONDecodeError:
        return ""
    messages = map(reply.get, ("errors", "error", "message")) if isinstance(reply, dict) else ()
    message = next((text for text in messages if isinstance(text, str)), "")
    return " ".join(message.split())[:_MAX_MESSAGE].rstrip(".")


def worth_retrying(status: int) -> bool:
    return status >= 500 or status in (408, 425, *RATE_LIMITED)
