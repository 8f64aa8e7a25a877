"""Fetches single pages synchronously, with the source's politeness settings and credentials."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.frontier.seeds import masks_of, request_of, resolve_seeds
from pipeline_assets.frontier.watermarks import watermark_for
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.source import Source

if TYPE_CHECKING:
    from pipeline_assets.crawl.client import Client


class Fetch(Protocol):
    def __call__(self, url: str, depth: int = 0) -> Response:
        """`depth` says which level's `via` applies. A fragment may name a combination."""


class NoPage(PipelineError):
    pass


@contextmanager
def open_page_client(source: Source) -> Iterator[Fetch]:
    """One client for all pages, so that one login, robots.txt and delay cover them."""
    clients: list[Client] = []
    # By combination of `for_each`, its first start; and those that have been opened.
    starts: dict[str, Request] = {}
    opened: set[str] = set()

    async def fetch(address: str, depth: int) -> Response:
        # The network libraries load with the first request, and most repairs make none.
        from pipeline_assets.crawl.client import Client
        from pipeline_assets.crawl.fetch_errors import FetchError
        from pipeline_assets.crawl.login import log_in

        url, _, fragment = address.partition("#")
        if not clients:
            masks = masks_of(source)
            seeds = resolve_seeds(source, source.today(), watermark_for(source.spec, None))
            requests = [request_of(seed, masks, source.spec.first_page) for seed in seeds]
            clients.append(Client(source, masks, requests))
            for request in requests:
                starts.setdefault(request.combination, request)
        client, start = clients[0], starts.get(fragment) or next(iter(starts.values()))
        is_own = client.masks.host(url) == client.masks.host(start.url)
        request = start._replace(url=url, body="", body_type="", headers=start.headers * is_own)
        try:
            if start.combination not in opened:
                opened.add(start.combination)
                if source.spec.login:
                    await log_in(client, source.spec.login, start.combination)
                # It may choose the store that the page is to show.
                if start.combination and depth:
                    await client.fetch_with_retries(start)
            response = await client.fetch_with_retries(request, depth=depth)
        except FetchError as error:
            raise NoPage(f"{url}: {error.reason}.") from None
        if response.status >= 300:
            raise NoPage(f"{url} answered {response.status}.")
        return response

    with asyncio.Runner() as runner:
        try:
            yield lambda url, depth=0: runner.run(fetch(url, depth))
        finally:
            for client in clients:
                runner.run(client.close())
