"""`pipeline try`: extracts rows from one page or a few, and stores nothing."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import orjson

from pipeline_assets.archive.compression import GZIP_MAGIC, MAX_BODY_BYTES, TOO_LARGE, inflate
from pipeline_assets.archive.pages import Entry, paging_headers
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.crawl.page_client import open_page_client
from pipeline_assets.extract.columns import Column
from pipeline_assets.extract.rows import EMPTY, UNIT_NOTES, Row
from pipeline_assets.frontier.page_parser import PageParser, ParsedPage, ParseJob, page_levels
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.parse_workers import encode_page
from pipeline_assets.frontier.seeds import masks_of, resolve_seeds
from pipeline_assets.page_identity.comparison import FieldSummary, item_fault
from pipeline_assets.page_identity.signals import profile_of
from pipeline_assets.parse.item_pipeline import REASON, ItemPipeline, reject
from pipeline_assets.parse.page_log import NEVER_ARCHIVED
from pipeline_assets.parse.replay import Replay
from pipeline_assets.parse.script_pages import crawl_advice, page_advice
from pipeline_assets.parse.soft_errors import mark_soft_errors
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import no_progress
from pipeline_assets.sources.source import Source

_PAGES_PER_DEPTH = 3
_NO_ROWS = "gave no rows"


@dataclass(frozen=True)
class Trial:
    columns: dict[str, Column]
    rows: list[Row]
    # By URL, why a page gave nothing.
    failures: dict[str, str]
    advice: str = ""

    @property
    def has_failed_pages(self) -> bool:
        """Whether a page gave nothing for another reason than that no selector matched."""
        return any(not why.startswith(_NO_ROWS) for why in self.failures.values())


def try_source(source: Source) -> Trial:
    """Crawl and parse a few pages in a temporary folder."""
    # The network libraries load only when they are needed, so that trying a file is quick.
    from pipeline_assets.crawl.session import crawl_day

    with tempfile.TemporaryDirectory() as scratch:
        project = replace(source.project, scratch=Path(scratch))
        source = with_one_retry(replace(source, project=project))
        with ParsePool(source, explain=True) as parse_pool:
            crawl = crawl_day(source, source.today(), parse_pool, sample=_PAGES_PER_DEPTH)
            replay = Replay(source.spec, crawl, parse_pool, no_progress, is_sample=True)
            item_pipeline = ItemPipeline(source)
            rows = _finished(replay.rows(), item_pipeline)
            for page in mark_soft_errors(source.spec, crawl, parse_pool.masks, replay.log):
                rows[page.first_row : page.first_row + page.rows] = [{}] * page.rows
            rows = list(filter(None, rows))
        advice = crawl_advice(source.spec, crawl) if _lack_values(rows) else ""
        # In a run they are items that went away. Here they are why there is nothing to show.
        entries = () if rows else crawl.entries().values()
        absent = {entry.key: entry.reason for entry in entries if entry.outcome == "absent"}
        is_all_absent = len(absent) == len(entries)
        stopped = crawl.manifest().stopped_because
    failures = {url: why for url, why in replay.log.failures() if why != NEVER_ARCHIVED}
    failures = absent | failures if is_all_absent else failures
    advice = f"The crawl stopped: {stopped}." if stopped else advice
    return Trial(item_pipeline.declared | item_pipeline.added, rows, failures, advice)


def try_url(source: Source, url: str) -> Trial:
    if not (address := masks_of(source).page(url, url)):
        raise UsageError(f"`{url}` is not a web address.")
    with open_page_client(with_one_retry(source)) as fetch:
        response = fetch(address, _deepest(source))
    entry = Entry(
        url,
        "ok",
        timestamp(),
        response.url,
        content_type=response.header("content-type"),
        headers=paging_headers(response, source.spec.header_names),
    )
    has_watchlist = any(start.file for start in source.spec.start)
    seeds = resolve_seeds(source, source.today()) if has_watchlist else []
    watchlist_rows = [row for seed in seeds if seed.url == url for row in seed.rows]
    return _try_page(source, ParseJob(entry, _deepest(source), watchlist_rows), response.body)


def try_file(source: Source, path: Path) -> Trial:
    with path.open("rb") as file:
        body = file.read(MAX_BODY_BYTES + 1)
    try:
        if len(body) > MAX_BODY_BYTES:
            raise ValueError(TOO_LARGE)
        body = inflate(body) if body.startswith(GZIP_MAGIC) else body
    except ValueError as error:
        raise UsageError(f"{path}: its {error}. Give a saved page.") from None
    # A saved page has no address, so its links are resolved against the source's start.
    start = source.spec.start[0]
    written = start.url or start.sitemap or ""
    base = masks_of(source).page(written, written) or "http://localhost/"
    return _try_page(
        source, ParseJob(Entry(str(path), "ok", timestamp(), base), _deepest(source)), body
    )


def _try_page(source: Source, job: ParseJob, body: bytes) -> Trial:
    spec = source.spec
    parser = PageParser(spec, masks_of(source), explain=True)
    # Through JSON, as in a run, so that the later steps get the same values.
    parsed = ParsedPage.from_json(orjson.loads(encode_page(parser.read(job, body))))
    if parsed.wording and not parsed.vouched and len(parsed.rows) == 1 and not parsed.paging:
        empty = parsed.rows[0].get(EMPTY, ())
        values = FieldSummary(len(empty) / len(spec.all_fields), False, parsed.wording, None)
        if why := item_fault(profile_of(parser.document(job, body)), values, None):
            parsed = ParsedPage(failure=why)
    above = set(spec.all_fields).difference(*(level.fields for level in page_levels(spec)[-1]))
    if not job.watchlist_rows:
        above |= {name for name, f in spec.all_fields.items() if any(s.column for s in f.selectors)}
    # One page cannot have the part of the key that comes from another.
    has_key = above.isdisjoint(name for choice in source.spec.key_choices for name in choice)
    item_pipeline = ItemPipeline(source, assign_keys=has_key)
    stamp = {"_url": job.entry.key, "_fetched_at": job.entry.fetched_at}
    rows = _finished((row | stamp for row in parsed.rows), item_pipeline)
    failures = {} if rows else {job.entry.key: parsed.failure or _NO_ROWS}
    is_direct = source.spec.renderings[job.depth].via == "direct"
    advice = page_advice(job.entry, body) if is_direct and _lack_values(rows) else ""
    return Trial(item_pipeline.declared | item_pipeline.added, rows, failures, advice)


def _finished(extracted: Iterable[Row], item_pipeline: ItemPipeline) -> list[Row]:
    rows = list(map(item_pipeline.finish, extracted))
    reasons = item_pipeline.units.reasons()
    for row in rows:
        if REASON not in row and (
            odd := [*filter(None, map(reasons.get, row.get(UNIT_NOTES, ())))]
        ):
            reject(row, odd[0])
    return rows


def _lack_values(rows: list[Row]) -> bool:
    return all(REASON in row for row in rows)


def _deepest(source: Source) -> int:
    return len(page_levels(source.spec)) - 1


def with_one_retry(source: Source) -> Source:
    """For interactive commands, where the user is waiting."""
    fetch = source.spec.fetch.model_copy(update={"retries": min(source.spec.fetch.retries, 1)})
    return replace(source, spec=source.spec.model_copy(update={"fetch": fetch}))
