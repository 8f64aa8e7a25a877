"""robots.txt, by RFC 9309."""

from dataclasses import dataclass
from typing import Self

from protego import Protego

from pipeline_assets.archive.pages import Response
from pipeline_assets.crawl.credentials import PRODUCT_TOKEN
from pipeline_assets.crawl.fetch_errors import FetchError

# Section 2.5 asks for at least 500 KiB.
_PARSED_BYTES = 2**20


@dataclass(frozen=True)
class Robots:
    rules: Protego | None = None
    # Section 2.3.1.4: while the file is unreachable, everything is disallowed.
    unreachable: str = ""

    @classmethod
    def from_response(cls, response: Response) -> Self:
        if not 200 <= response.status < 300:
            return cls()
        return cls(Protego.parse(response.body[:_PARSED_BYTES].decode("utf-8-sig", "ignore")))

    def crawl_delay(self) -> float:
        delay = self.rules.crawl_delay(PRODUCT_TOKEN) if self.rules else None
        return delay if delay and delay > 0 else 0

    def check(self, url: str, agent: str = PRODUCT_TOKEN) -> None:
        if self.unreachable:
            raise FetchError(f"robots.txt could not be read ({self.unreachable})")
        if self.rules and not self.rules.can_fetch(url, agent):
            raise FetchError("robots.txt disallows it")
