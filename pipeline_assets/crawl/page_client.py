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
        """`depth` says which level's `via` applies."""


class NoPage(PipelineError):
    pass


@contextmanager
def open_page_client(source: Source) -> Iterator[Fetch]:
    """One client for all pages, so that one login, robots.txt and delay cover them."""
    clients: list[Client] = []
    starts: list[Request] = []

    async def fetch(url: str, depth: int) -> Response:
        # The network libraries load with the first request, and most repairs make none.
        from pipeline_assets.crawl.client import Client
        from pipeline_assets.crawl.fetch_errors import FetchError
        from pipeline_assets.crawl.login import log_in

        try:
            if not clients:
                masks = masks_of(source)
                seeds = resolve_seeds(source, source.today(), watermark_for(source.spec, None))
                starts.extend(request_of(seed, masks) for seed in seeds)
                clients.append(Client(source, masks, starts))
                if source.spec.login:
                    await log_in(clients[0], source.spec.login, starts[0].combination)
            # As the first start, and the first combination of `for_each`, sees it.
            first, host = starts[0], clients[0].masks.host
            headers = first.headers if host(url) == host(first.url) else ()
            request = Request(url, headers=headers, combination=first.combination)
            response = await clients[0].fetch_with_retries(request, depth=depth)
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
