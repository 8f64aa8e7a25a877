"""Which of a crawl's lists are in doubt, by their own signs and against the last good day."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from pipeline_assets.page_identity.url_identity import plain_address
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.quality.known_keys import LISTS
from pipeline_assets.quality.measures import FEW
from pipeline_assets.sources.spec import Spec

ListRow = dict[str, Any]
FAILED, SHORT, SHOWS_NEXT, REPEATS = "failed", "short", "shows more", "repeats"
ENDS_EARLY, EMPTY, EMPTIED = "ends early", "empty", "emptied"
_MORE_PAGES = "If it has more pages, reach them with `next`, {page} or {cursor}."


@dataclass(frozen=True)
class Doubt:
    list: str
    url: str
    kind: str
    # Follows the list's URL in a sentence.
    finding: str
    fix: str = ""


class Lists:
    """A parsed crawl's lists by name. A crawl parsed in format 1 has none."""

    def __init__(self, parsed: ParsedFiles | None) -> None:
        self._parsed = parsed if parsed and parsed.lists.exists() else None

    @cached_property
    def _pages(self) -> pl.DataFrame:
        assert self._parsed
        return pl.read_parquet(self._parsed.pages, glob=False)

    @cached_property
    def _by_position(self) -> dict[int, ListRow]:
        if not self._parsed:
            return {}
        pages, lists = self._pages, pl.read_parquet(self._parsed.lists, glob=False)
        first = pages[lists["list"]]
        failures = pages.drop_nulls(["failure", "list"]).unique("list", keep="first")
        lists = lists.with_columns(url=first["_url"], above=pages["list"].gather(first["parent"]))
        lists = lists.join(
            failures.select("list", "failure", failed_url="_url"),
            on="list",
            how="left",
            maintain_order="left",
        )
        return {own["list"]: own for own in lists.iter_rows(named=True)}

    @cached_property
    def by_name(self) -> dict[str, ListRow]:
        return {own["name"]: own for own in self._by_position.values()}

    @cached_property
    def above_urls(self) -> pl.DataFrame:
        """For each page, the names of its own list and of those above, nearest first."""
        types = {"list": pl.UInt32(), LISTS: pl.List(pl.String)}
        if not self._parsed:
            return pl.DataFrame(schema={"_url": pl.String, LISTS: types[LISTS]})
        chains: dict[int | None, list[str]] = {None: []}
        # A list comes after the one that led to it.
        for position, own in self._by_position.items():
            chains[position] = [own["name"], *chains[own["above"]]]
        nearest = pl.coalesce("list", pl.col("list").gather(pl.col("parent")))
        return (
            self._pages.select("_url", list=nearest)
            .unique("_url", keep="last")
            .join(
                pl.DataFrame([list(chains), list(chains.values())], types, orient="col"),
                on="list",
                nulls_equal=True,
            )
            .drop("list")
        )

    @cached_property
    def page_numbers(self) -> pl.DataFrame:
        """For each page, which page of its nearest list it is, or was found on."""
        if not self._parsed:
            return pl.DataFrame(schema={"_url": pl.String, "number": pl.UInt32})
        own = pl.when(pl.col("list").is_not_null()).then(pl.col("_url").cum_count().over("list"))
        numbers = self._pages.with_columns(number=own)
        number = pl.coalesce("number", pl.col("number").gather(pl.col("parent")))
        return numbers.select("_url", number).unique("_url", keep="last")

    def own_doubts(self, spec: Spec) -> Iterator[Doubt]:
        """What needs no earlier day to be seen."""
        lists = self._by_position.values()
        # Starts that name a list's pages one by one each state the total of them all.
        pooled = Counter[tuple[object, ...]]()
        for own in lists:
            if own["pages"] == 1 and own["listed"] < (own["total"] or 0):
                pooled[own["above"], own["total"]] += own["listed"]
        for own in lists:
            is_pooled = pooled[own["above"], own["total"]] >= (own["total"] or 1)
            yield from self._signs(own, spec, is_pooled and own["above"] is None)

    def _signs(self, own: ListRow, spec: Spec, is_pooled: bool) -> Iterator[Doubt]:
        def doubt(kind: str, finding: str, fix: str = "") -> Doubt:
            return Doubt(own["name"], own["failed_url"] or own["url"], kind, finding, fix)

        if own["failure"]:
            yield doubt(FAILED, f"failed: {own['failure']}")
            return
        # A feed is read from the top, and is never meant to be read to its end.
        reads_all = spec.mode != "append"
        start_at_zero = "Add `first_page: 0`." * own["begins_at_zero"]
        is_stated = reads_all or not own["total_from"]
        if is_stated and own["listed"] < (own["total"] or 0) and not is_pooled:
            stater = f"its `{own['total_from']}`" if own["total_from"] else "it"
            finding = f"lists {own['listed']:,} of the {own['total']:,} that {stater} states"
            if own["shows_next"] and not own["ending"]:
                yield doubt(SHORT, f"{finding}, and {own['shows_next']}")
            else:
                yield doubt(SHORT, finding, start_at_zero or _MORE_PAGES * (not own["ending"]))
        elif own["begins_at_zero"]:
            yield doubt("from zero", "has other rows on page 0, which are not read", start_at_zero)
        if reads_all and self._shows_unread_page(own):
            # Paging that ended on a page of its own did try to go on.
            kind = ENDS_EARLY if own["ending"] else SHOWS_NEXT
            how = f"its next page is {own['ending']}" if own["ending"] else own["shows_next"]
            yield doubt(kind, f"ends while it shows more: {how}")
        if own["error"] and not own["is_expected"]:
            yield doubt("error", f"ends on an error: {own['error']}")
        if own["repeats"] and not own["has_branches"] and own["listed"] != own["total"]:
            fix = "If its order changes between requests, ask for a fixed one, such as by id."
            yield doubt(REPEATS, f"repeats {own['repeats']:,} of its items across its pages", fix)
        if 0 < own["unclosed_pages"] < own["pages"]:
            yield doubt("cut", "has a page that is cut short")
        if not own["pages"] and not spec.is_delta and not own["is_expected"]:
            what = "is a dead link" if own["ending"] == "absent" else "lists nothing"
            yield doubt(
                EMPTY, what, "If a list may be empty, say with `expect` what a real one has."
            )

    def _shows_unread_page(self, own: ListRow) -> bool:
        if not own["shows_next"] or own["listed"] >= (own["total"] or float("inf")):
            return False
        if own["has_inert_next"]:
            return not self._has_paged
        is_read_apart = not own["ending"] and plain_address(own["next_url"]) in self._addresses
        return not is_read_apart

    @cached_property
    def _has_paged(self) -> bool:
        return any(own["pages"] > 1 for own in self._by_position.values())

    @cached_property
    def _addresses(self) -> set[str]:
        return set(map(plain_address, self._pages["_url"]))

    def doubts_against(
        self, before: "Lists", lost: pl.DataFrame, sizes: Mapping[str, int], may_shrink: bool
    ) -> Iterator[Doubt]:
        """`lost` are keys of the last good day, and `sizes` count the keys behind its lists."""
        behind = lost.select(
            "_url", pl.col(LISTS).alias("name"), nearest=pl.col(LISTS).list.first()
        )
        behind = (
            behind.explode("name")
            .drop_nulls("name")
            .join(before.page_numbers, on="_url", how="left")
        )
        # Under a list of lists, any lost key may have lain behind its last pages.
        number = pl.when(pl.col("name") == pl.col("nearest")).then("number").fill_null(2**31)
        for name, numbers in behind.group_by("name").agg(number).sort("name").iter_rows():
            was, own = before.by_name.get(name), self.by_name.get(name)
            if was is None or (own and (own["failure"] or own["listed"] == own["total"])):
                continue
            size = max(sizes.get(name, 0), count := len(numbers))
            if own and own["ending"] and _has_lost_its_tail(own, was, numbers):
                pages = f"{own['pages']:,} of its {was['pages']:,} pages"
                finding = f"ends after {pages}: the next is {own['ending']}"
                yield Doubt(name, was["url"], ENDS_EARLY, finding)
            elif own and own["thin_pages"] > was["thin_pages"] and count >= FEW:
                yield Doubt(name, was["url"], "thin", "has a page in its middle that is not full")
            elif (
                count >= FEW
                and count > size / 2
                and not (may_shrink or (own and own["is_expected"]))
            ):
                what = "has lost" if own else "is no longer linked, with"
                yield Doubt(name, was["url"], EMPTIED, f"{what} {count:,} of its {size:,} keys")


def _has_lost_its_tail(own: ListRow, was: ListRow, lost_from_pages: list[int]) -> bool:
    """When a list merely shrinks, the items of its last page move up."""
    tail = max(was["listed"] - own["pages"] * was["page_size"], 1)
    from_tail = sum(number > own["pages"] for number in lost_from_pages)
    return bool(
        0 < own["pages"] < was["pages"] and from_tail >= min(tail / 2, was["page_size"] / 2)
    )
