"""A log of the outcome of each page and each list of a crawl."""

from dataclasses import dataclass, field

from pipeline_assets.archive.pages import Entry
from pipeline_assets.frontier.list_state import ListState
from pipeline_assets.page_identity.wall_phrases import WallPhrase

NEVER_ARCHIVED = "is not in the archive"


@dataclass(slots=True)
class Page:
    url: str
    entry: Entry | None
    depth: int
    # Positions in the log: of the page that led here, and of the first page of this one's list.
    parent: int | None
    list: int | None
    failure: str
    # Its failure would leave the crawl unfinished.
    is_needed: bool
    # Its rows are those from this position on.
    first_row: int = 0
    rows: int = 0
    # Signals for `soft_errors`. `listed` is None for a page that is not checked for them.
    listed: int | None = None
    wording: WallPhrase | None = None
    opening: int = 0
    is_unclosed: bool = False
    empty_fields: tuple[str, ...] = ()


@dataclass
class PageLog:
    pages: list[Page] = field(default_factory=list)
    # By the position of their first pages.
    lists: dict[int, ListState] = field(default_factory=dict)
    links_off_site: int = 0

    def failures(self) -> list[tuple[str, str]]:
        return [(page.url, page.failure) for page in self.pages if page.failure]

    def final_urls(self) -> dict[str, str]:
        """The final URL of each page that was redirected."""
        answered = ((page.url, page.entry) for page in self.pages)
        return {url: entry.url for url, entry in answered if entry and entry.url != url}
