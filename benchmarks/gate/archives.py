"""A scratch project whose days are imported, judged and loaded in this process."""

import io
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import duckdb
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pipeline_assets.crawl.warc_import import import_warc
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.loader import load_source
from pipeline_assets.storage.format import prepare_data
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.load import load_days

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
# Nothing is fetched, so nothing listens there.
URL = "http://127.0.0.1:9"


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Scratch:
    def __init__(self, root: Path, spec: Mapping[str, object]) -> None:
        (root / "sources").mkdir()
        (root / "sources/shop.yaml").write_text(json.dumps(spec))
        self.source = load_source(Project(root), "shop")
        prepare_data(self.source.project)
        self.ledger = Ledger.of(self.source)
        self.parse_pool = ParsePool(self.source)
        self._judge = DayValidator(self.ledger, self.parse_pool)
        self._days: list[date] = []

    def judge(self, day: date, pages: Mapping[str, str | bytes | Answer]) -> Verdict:
        """`pages` are by URL."""
        path = self.source.project.root / "day.warc"
        with path.open("wb") as file:
            writer = WARCWriter(file, gzip=False)
            for url, page in pages.items():
                page = page if isinstance(page, Answer) else Answer(page)
                headers = {"Content-Type": "text/html; charset=utf-8"} | page.headers
                body = page.body.encode() if isinstance(page.body, str) else page.body
                record = writer.create_warc_record(
                    url,
                    "response",
                    payload=io.BytesIO(body),
                    http_headers=StatusAndHeaders(
                        f"{page.status} X", [*headers.items()], "HTTP/1.1"
                    ),
                    warc_headers_dict={"WARC-Date": f"{day}T06:00:00Z"},
                )
                writer.write_record(record)
        import_warc(self.source, path)
        self._days.append(day)
        return self._judge.validate_day(day)[1]

    def sql(self, query: str) -> list[tuple]:
        """After loading the days that were judged."""
        if self._days:
            load_days(self.ledger, self._days, plain_connect, print)
            self._days = []
        with duckdb.connect(self.source.project.warehouse, read_only=True) as connection:
            return connection.execute(query).fetchall()


@contextmanager
def scratch(spec: Mapping[str, object]) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory() as folder:
        project = Scratch(Path(folder), spec)
        with project.parse_pool:
            yield project
