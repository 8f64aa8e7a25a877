"""Tracks a page's script and data requests: which are pending, and which failed."""

import time
from typing import Any

from playwright.async_api import CDPSession

from pipeline_assets.crawl.fetch_errors import worth_retrying
from pipeline_assets.extract.urls import host_matches, host_of, is_web

_AWAITED = ("Script", "XHR", "Fetch")


class PendingRequests:
    def __init__(self, session: CDPSession) -> None:
        self._session = session
        self.follow("", "")
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.loadingFinished", self._on_finished)
        session.on("Network.loadingFailed", self._on_failed)

    async def watch(self) -> None:
        await self._session.send("Network.enable", {"maxTotalBufferSize": 0})

    def follow(self, document_id: str, host: str) -> None:
        """From now on only this document counts, and not the one that the tab showed before."""
        self._document_id = document_id
        # A tracker that never answers has no bearing on the rows.
        self._data_hosts = {f"*.{host.removeprefix('www.')}"}
        self.last_at = time.monotonic()
        self.pending: dict[str, str] = {}
        # Requests of any type, since a script may be waiting for a style sheet.
        self._open: set[str] = set()
        self.finished = 0
        # By URL, the status; 0 where there was none.
        self._failed: dict[str, int] = {}

    @property
    def are_all_finished(self) -> bool:
        return not self._open

    def reset(self) -> None:
        """Forgets the requests that have failed or are still pending."""
        self.pending.clear()
        self._failed.clear()

    def lacks_data(self, *, also_status: int = 0) -> bool:
        """Whether a host that serves the page's data has left a request failed or unanswered."""
        # Other statuses are everyday answers: 401 to a visitor, 400 or 404 past a list's end.
        statuses = self._failed.items()
        failed = (url for url, s in statuses if s in (0, also_status) or worth_retrying(s))
        hosts = map(host_of, (*failed, *self.pending.values()))
        return any(host_matches(host, pattern) for host in hosts for pattern in self._data_hosts)

    def _on_request(self, event: dict[str, Any]) -> None:
        url = event["request"]["url"]
        if event["loaderId"] == self._document_id and event.get("type") != "Document":
            self._open.add(event["requestId"])
            if event.get("type") in _AWAITED and is_web(url):
                self.pending[event["requestId"]] = url

    def _on_response(self, event: dict[str, Any]) -> None:
        if url := self.pending.get(event["requestId"]):
            status = event["response"]["status"]
            if status >= 400:
                self._failed[url] = status
                self._on_finished(event)
            elif event["type"] != "Script":
                self._data_hosts.add(host_of(url))
                self._failed.pop(url, None)

    def _on_failed(self, event: dict[str, Any]) -> None:
        if (url := self.pending.get(event["requestId"])) and not event.get("canceled"):
            self._failed[url] = 0
        self._on_finished(event)

    def _on_finished(self, event: dict[str, Any]) -> None:
        if event["requestId"] in self._open:
            self._open.remove(event["requestId"])
            self.finished += 1
        if self.pending.pop(event["requestId"], None):
            self.last_at = time.monotonic()
