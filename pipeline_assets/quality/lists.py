"""Finds the lists that may be incomplete, from this crawl and against the last good day."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from pipeline_assets.page_identity.url_identity import normalise_url
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.quality.known_keys import LISTS
from pipeline_assets.quality.measures import FEW
from pipeline_assets.sources.spec import Spec

ListRow = dict[str, Any]
FAILED, SHORT, SHOWS_NEXT, REPEATS = "failed", "short", "shows more", "repeats"
ENDS_EARLY, EMPTY, EMPTIED = "ends early", "empty", "emptied"
_MORE_PAGES = "If it has more pages, reach them with `next`, {page}, {offset} or {cursor}."


@dataclass(frozen=True)
class Doubt:
    """A reason to think that a list is incomplete."""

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
        return {state["list"]: state for state in lists.iter_rows(named=True)}

    @cached_property
    def by_name(self) -> dict[str, ListRow]:
        return {state["name"]: state for state in self._by_position.values()}

    @cached_property
    def above_urls(self) -> pl.DataFrame:
        """For each page, the names of its own list and of those above, nearest first."""
        types = {"list": pl.UInt32(), LISTS: pl.List(pl.String)}
        if not self._parsed:
            return pl.DataFrame(schema={"_url": pl.String, LISTS: types[LISTS]})
        chains: dict[int | None, list[str]] = {None: []}
        # A list comes after the one that led to it.
        for position, state in self._by_position.items():
            chains[position] = [state["name"], *chains[state["above"]]]
        nearest = pl.coalesce("list", pl.col("list").gather(pl.col("parent")))
        above = (
            self._pages.select("_url", list=nearest)
            .unique(maintain_order=True)
            .reverse()
            .join(
                pl.DataFrame([list(chains), list(chains.values())], types, orient="col"),
                on="list",
                nulls_equal=True,
                maintain_order="left",
            )
            .drop("list")
        )
        # Starts with cookies of their own each fetch the URL, and it lies behind all their lists.
        is_shared = pl.col("_url").is_duplicated()
        joined = pl.col(LISTS).explode().drop_nulls().unique(maintain_order=True)
        return pl.concat(
            [above.filter(~is_shared), above.filter(is_shared).group_by("_url").agg(joined)]
        )

    @cached_property
    def page_numbers(self) -> pl.DataFrame:
        """For each page, which page of its nearest list it is, or was found on."""
        if not self._parsed:
            return pl.DataFrame(schema={"_url": pl.String, "number": pl.UInt32})
        count = pl.col("_url").cum_count().over("list")
        in_list = pl.when(pl.col("list").is_not_null()).then(count)
        numbers = self._pages.with_columns(number=in_list)
        number = pl.coalesce("number", pl.col("number").gather(pl.col("parent")))
        return numbers.select("_url", number).unique("_url", keep="last")

    def doubts(self, spec: Spec) -> Iterator[Doubt]:
        """The doubts that this crawl raises without any comparison to an earlier day."""
        lists = self._by_position.values()
        # Starts that name a list's pages one by one each state the total of them all.
        pooled = Counter[tuple[object, ...]]()
        for state in lists:
            if state["pages"] == 1 and state["listed"] < (state["total"] or 0):
                pooled[state["above"], state["total"]] += state["listed"]
        for state in lists:
            is_pooled = pooled[state["above"], state["total"]] >= (state["total"] or 1)
            yield from self._doubts_about(state, spec, is_pooled and state["above"] is None)

    def _doubts_about(self, state: ListRow, spec: Spec, is_pooled: bool) -> Iterator[Doubt]:
        def doubt(kind: str, finding: str, fix: str = "") -> Doubt:
            return Doubt(state["name"], state["failed_url"] or state["url"], kind, finding, fix)

        if state["failure"]:
            yield doubt(FAILED, f"failed: {state['failure']}")
            return
        # A feed is read from the top, and is never meant to be read to its end.
        reads_all = spec.mode != "append"
        start_at_zero = "Add `first_page: 0`." * state["begins_at_zero"]
        is_stated = reads_all or not state["total_from"]
        if is_stated and state["listed"] < (state["total"] or 0) and not is_pooled:
            stated_by = f"its `{state['total_from']}`" if state["total_from"] else "it"
            finding = f"lists {state['listed']:,} of the {state['total']:,} that {stated_by} states"
            if state["shows_next"] and not state["ending"]:
                yield doubt(SHORT, f"{finding}, and {state['shows_next']}")
            else:
                yield doubt(SHORT, finding, start_at_zero or _MORE_PAGES * (not state["ending"]))
        elif state["begins_at_zero"]:
            yield doubt("from zero", "has other rows on page 0, which are not read", start_at_zero)
        if reads_all and self._shows_unread_page(state):
            # With an `ending`, the next page was requested.
            kind = ENDS_EARLY if state["ending"] else SHOWS_NEXT
            how = f"its next page is {state['ending']}" if state["ending"] else state["shows_next"]
            yield doubt(kind, f"ends while it shows more: {how}")
        if state["error"] and not state["is_expected"]:
            yield doubt("error", f"ends on an error: {state['error']}")
        if state["repeats"] and not state["has_branches"] and state["listed"] != state["total"]:
            fix = "If its order changes between requests, ask for a fixed one, such as by id."
            yield doubt(REPEATS, f"repeats {state['repeats']:,} of its items across its pages", fix)
        if 0 < state["unclosed_pages"] < state["pages"]:
            yield doubt("cut", "has a page that is cut short")
        may_be_empty = spec.is_delta or state["is_expected"] or state.get("may_be_empty")
        if not (state["pages"] or may_be_empty):
            what = "is a dead link" if state["ending"] == "absent" else "lists nothing"
            fix = "If a list may be empty, say with `expect` what a real one has."
            yield doubt(EMPTY, what, fix)

    def _shows_unread_page(self, state: ListRow) -> bool:
        if not state["shows_next"] or state["listed"] >= (state["total"] or float("inf")):
            return False
        if state["has_inert_next"]:
            return not self._has_paged
        is_read_apart = not state["ending"] and normalise_url(state["next_url"]) in self._addresses
        return not is_read_apart

    @cached_property
    def _has_paged(self) -> bool:
        return any(state["pages"] > 1 for state in self._by_position.values())

    @cached_property
    def _addresses(self) -> set[str]:
        return set(map(normalise_url, self._pages["_url"]))

    def doubts_against(
        self, before: "Lists", lost: pl.DataFrame, sizes: Mapping[str, int], may_shrink: bool
    ) -> Iterator[Doubt]:
        """`lost` are keys of the last good day, and `sizes` count the keys behind its lists."""
        nearest = pl.col(LISTS).list.first()
        behind = lost.select("_url", pl.col(LISTS).alias("name"), nearest=nearest)
        behind = behind.explode("name").drop_nulls("name")
        behind = behind.join(before.page_numbers, on="_url", how="left")
        # Under a list of lists, any lost key may have lain behind its last pages.
        number = pl.when(pl.col("name") == pl.col("nearest")).then("number").fill_null(2**31)
        for name, numbers in behind.group_by("name").agg(number).sort("name").iter_rows():
            was, state = before.by_name.get(name), self.by_name.get(name)
            if was is None or (state and (state["failure"] or state["listed"] == state["total"])):
                continue
            size = max(sizes.get(name, 0), count := len(numbers))
            if state and state["ending"] and _has_lost_its_tail(state, was, numbers):
                pages = f"{state['pages']:,} of its {was['pages']:,} pages"
                finding = f"ends after {pages}: the next is {state['ending']}"
                yield Doubt(name, was["url"], ENDS_EARLY, finding)
            elif state and state["thin_pages"] > was["thin_pages"] and count >= FEW:
                yield Doubt(name, was["url"], "thin", "has a page in its middle that is not full")
            elif (
                count >= FEW
                and count > size / 2
                and not (may_shrink or (state and state["is_expected"]))
            ):
                what = "has lost" if state else "is no longer linked, with"
                yield Doubt(name, was["url"], EMPTIED, f"{what} {count:,} of its {size:,} keys")


def _has_lost_its_tail(state: ListRow, was: ListRow, lost_from_pages: list[int]) -> bool:
    """When a list merely shrinks, the items of its last page move up."""
    tail = max(was["listed"] - state["pages"] * was["page_size"], 1)
    from_tail = sum(number > state["pages"] for number in lost_from_pages)
    has_fewer_pages = 0 < state["pages"] < was["pages"]
    return bool(has_fewer_pages and from_tail >= min(tail / 2, was["page_size"] / 2))
