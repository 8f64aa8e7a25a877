"""robots.txt, by RFC 9309."""

import re
from dataclasses import dataclass
from typing import Self

from protego import Protego

from pipeline_assets.archive.pages import Response
from pipeline_assets.crawl.credentials import PRODUCT_TOKEN
from pipeline_assets.crawl.fetch_errors import FetchError

# Section 2.5 asks for at least 500 KiB.
_PARSED_BYTES = 2**20
# With the spellings that Protego reads. The group is the product token, or `*`.
_USER_AGENT = re.compile(r"\s*user[- ]?agent[\s:]+([\w*-]*)", re.IGNORECASE)


@dataclass(frozen=True)
class Robots:
    rules: Protego | None = None
    # Section 2.3.1.4: while the file is unreachable, everything is disallowed.
    unreachable: str = ""
    agent: str = PRODUCT_TOKEN

    @classmethod
    def from_response(cls, response: Response, agent: str = PRODUCT_TOKEN) -> Self:
        if not 200 <= response.status < 300:
            return cls()
        lines = response.body[:_PARSED_BYTES].decode("utf-8-sig", "ignore").splitlines()
        text = "\n".join(_with_exact_agent(line, agent) for line in lines)
        return cls(Protego.parse(text), agent=agent)

    def crawl_delay(self) -> float:
        delay = self.rules.crawl_delay(self.agent) if self.rules else None
        return delay if delay and delay > 0 else 0

    def check(self, url: str) -> None:
        if self.unreachable:
            raise FetchError(f"robots.txt could not be read ({self.unreachable})")
        if self.rules and not self.rules.can_fetch(url, self.agent):
            raise FetchError("robots.txt disallows it")


def _with_exact_agent(line: str, agent: str) -> str:
    """Section 2.2.1 matches the whole token, where Protego would take `pipe` for `pipeline`."""
    if not (found := _USER_AGENT.match(line)):
        return line
    token = found[1] if found[1] == "*" else found[1].strip("*")
    return f"User-agent: {token if token.lower() in ('*', agent.lower()) else '(another)'}"
