"""Scores `pipeline repair` on saved real pages.

python benchmarks/repair_real.py {articles,lists,pages} [--half tuned|held-out] [--verbose]

articles  Pages before and after a real redesign, read with their maintainers' old selectors. A
          value survived if the new selector reads the same text, and is elsewhere if only another
          part of the page still has it. A written selector is wrong unless it reads the old text,
          or what the new selector reads.
lists     Category pages whose classes, tags and wrappers are changed by seed, and in which rows
          come and go. A written selector is wrong unless it reads every row as it should.
pages     Every saved page, changed in the same way: tracebacks and the most CPU time.

A fixed hash of the site's name puts it in the tuned half or the held-out one.
"""

import argparse
import gzip
import hashlib
import json
import sys
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lxml import html

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.repair_redesigns import Redesign
from benchmarks.repair_sites import crawl_and_judge, page_scope, ref_in
from pipeline_assets.authoring.repair.messages import headline
from pipeline_assets.authoring.repair.repair import Repair, repair_latest
from pipeline_assets.authoring.repair.selector_refs import field_ref, with_path
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import detached_copy
from pipeline_assets.extract.selectors import compile_each
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.spec import Spec
from pipeline_assets_tests.support.site import Site

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# A redesign's seed, whether it leaves no names at all, and the share of today's rows that are new.
CHANGES = ((0, False, 0.1), (7, False, 0.1), (6, False, 0.6), (2, True, 0.1))
# The selectors here are guessed from the labels, so they may give twins and unreadable rows.
WARNINGS = ("null_rate", "price_range", "rejection_rate", "duplicate_rate")
LENIENT = {"checks": {name: {"action": "warn"} for name in WARNINGS}}


@dataclass(frozen=True)
class Trial:
    before: Spec
    after: Spec
    repair: Repair
    seconds: float

    def said(self, name: str) -> str:
        return next((headline(f) for f in self.repair.findings if f.ref.name == name), name)


def half_of(site: str) -> str:
    return "held-out" if hashlib.sha256(site.encode()).digest()[0] % 2 else "tuned"


def labels(name: str, half: str | None) -> Iterator[dict]:
    for label in map(json.loads, (DATA / name / "labels.jsonl").read_text().splitlines()):
        if half in (None, half_of(label["site"])):
            yield label


def saved(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode(errors="replace")


def trial(site: Site, rules: dict, old: str, new: str) -> Trial | None:
    """Crawls the old page and the new one, and repairs. None if the old one does not pass."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.sources.mkdir()
        rules = rules | {"start": site.url + "/", "fetch": {"delay": 0}}
        (project.sources / "site.yaml").write_text(json.dumps(rules, ensure_ascii=False))
        source = load_source(project, "site")
        site.pages = {"/": old}
        try:
            if not crawl_and_judge(source):
                return None
            site.pages = {"/": new}
            crawl_and_judge(source)
        except PipelineError:
            return None
        began = time.process_time()
        repair = repair_latest(Ledger.of(source), None)
        seconds = time.process_time() - began
    spec = source.spec
    for finding in repair.fixed:
        spec = with_path(spec, finding.ref.at, finding.path)
    return Trial(source.spec, spec, repair, seconds)


def score_articles(site: Site, half: str | None) -> Iterator[tuple[str, str, str]]:
    for label in labels("redesigns", half):
        old, new = (saved(DATA / "redesigns" / label[day]["file"]) for day in ("before", "after"))
        fields = {name: {"css": field["css"]} for name, field in label["fields"].items()}
        if not (done := trial(site, {"fields": fields}, old, new)):
            yield label["site"], "skipped", "the old page does not pass"
            continue
        page = page_scope("/", new)
        texts = [element_text(page.element), *page.element.xpath("//@* | //script/text()")]
        for name, field in label["fields"].items():
            was, now = (field_ref(spec, 0, name, None) for spec in (done.before, done.after))
            wanted = was.reader(was.selectors)(page_scope("/", old))
            unrepaired, value = (ref.reader(ref.selectors)(page) for ref in (was, now))
            right = {wanted, field["after"]} - {None, ""}
            note = f"{done.said(was.name)} | {wanted!r} -> {field['after']!r}, {field['new_css']}"
            if now.selectors != was.selectors and value not in right:
                yield label["site"], "wrong", note
            if wanted is None or unrepaired in right:
                continue
            is_there = any(wanted in fold(text) for text in texts)
            kind = (
                "survived" if wanted == field["after"] else "elsewhere" if is_there else "changed"
            )
            yield label["site"], f"{kind}: {'found' if value in right else 'missed'}", note


def score_lists(site: Site, half: str | None) -> Iterator[tuple[str, str, str]]:
    for label in labels("lists", half):
        if not label.get("cards"):
            continue
        page = saved(DATA / "lists" / label["file"])
        rules = {"each": label["cards"], "fields": _card_fields(page, label), "key": "title"}
        today = _without_cards(page, label["cards"], slice(1, 2))
        for seed, is_bare, turnover in CHANGES:
            old = _without_cards(page, label["cards"], slice(2, 2 + int(turnover * label["rows"])))
            new = Redesign.of(seed).restyled(today, label["cards"], is_bare)
            if not (done := trial(site, rules | LENIENT, old, new)):
                yield label["site"], "skipped", "the old page does not pass"
                break
            for name in ("each", *(f"fields.{name}" for name in rules["fields"])):
                truth, unrepaired = (_column(done.before, name, text) for text in (today, new))
                repaired = _column(done.after, name, new)
                is_written = any(finding.ref.name == name for finding in done.repair.fixed)
                is_right = _holds(repaired, truth) if name == "each" else repaired == truth
                outcome = "found" if is_right else "wrong" if is_written else "missed"
                if unrepaired != truth or outcome == "wrong":
                    kind = name.partition(".")[0]
                    yield label["site"], f"{kind}: {outcome}", f"{seed} {done.said(name)}"


def score_pages(site: Site, half: str | None) -> Iterator[tuple[str, str, str]]:
    fields = {"heading": "h1, h2", "text": "p[class]", "link": {"css": "a[class]", "type": "url"}}
    fields["price"] = {"css": "[class*=price]", "regex": r"\d+\.\d\d", "type": "price"}
    sources = [
        {"fields": {"page": "title"} | fields},
        {"each": "li[class]", "fields": {"item": {"xpath": "."}}, "key": "item"},
    ]
    slowest = (0.0, "")
    for path in sorted(DATA.rglob("*.html.gz")):
        old = saved(path)
        if half not in (None, half_of(path.name)) or not old.strip():
            continue
        new = Redesign.of(0).restyled(old, "li[class]", is_bare=True)
        for rules in sources:
            try:
                done = trial(site, rules, old, new)
            except Exception:
                yield path.name, "tracebacks", traceback.format_exc()
                continue
            slowest = max(slowest, (done.seconds if done else 0, path.name))
            outcome = "skipped" if not done else "over 3 s" if done.seconds > 3 else "within 3 s"
            yield path.name, outcome, f"{done.seconds:.2f} s" if done else ""
    print(f"The slowest is {slowest[1]}, with {slowest[0]:.2f} s of CPU.")


def _card_fields(page: str, label: dict) -> dict:
    """Selectors as a user would write them, by class, for the first card's labelled values."""
    card = detached_copy(_tree(page).cssselect(label["cards"])[0])
    elements = [element for element in card.iter("*") if element.tag != "script"][::-1]

    def css(element) -> str:
        named = next((e for e in (element, *element.iterancestors()) if _class(e)), element)
        inner = "" if named is element else f" {element.tag}"
        return f"{named.tag}{_class(named)}{inner}"

    titled = [element for element in elements if element_text(element) == label["title"]]
    fields = {"title": css(titled[-1]) if titled else {"xpath": "."}}
    if links := card.xpath("descendant-or-self::a[@href]"):
        fields["link"] = {"css": css(links[0]), "type": "url"}
    price = label.get("price")
    if priced := [e for e in elements if price and price in element_text(e).replace(",", "")]:
        fields["price"] = {"css": css(priced[-1 if len(priced) == 1 else 0]), "type": "price"}
    return fields


def _class(element) -> str:
    names = element.get("class", "").split()
    return next((f".{n}" for n in names if n.replace("-", "_").isidentifier()), "")


def _tree(page: str) -> html.HtmlElement:
    return html.document_fromstring(page.encode(), html.HTMLParser(encoding="utf-8"))


def _without_cards(page: str, cards: str, positions: slice) -> str:
    root = _tree(page)
    found = root.cssselect(cards)
    holders = Counter(box for card in found for box in (card, *card.iterancestors()))
    for card in found[positions]:
        # A row that leaves takes its slot in the grid with it.
        [card, *(box for box in card.iterancestors() if holders[box] == 1)][-1].drop_tree()
    return html.tostring(root, encoding="unicode")


@lru_cache(maxsize=8)
def _rows(each: tuple, page: str) -> list:
    return list(compile_each(each)(page_scope("/", page)) or ())


def _column(spec: Spec, name: str, page: str) -> list:
    rows = _rows(spec.each, page)
    if name == "each":
        return ["".join(element_text(row.element).split()) for row in rows]
    ref = ref_in(spec, field_ref(spec, 0, name.partition(".")[2], None))
    return list(map(ref.reader(ref.selectors), rows))


def _holds(rows: list[str], cards: list[str]) -> bool:
    """A card's slot in the grid is as good a row as the card."""
    return len(rows) == len(cards) and all(map(str.__contains__, rows, cards))


def main() -> None:
    scorers = {"articles": score_articles, "lists": score_lists, "pages": score_pages}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("set", choices=list(scorers))
    parser.add_argument("--half", choices=["tuned", "held-out"])
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    site, tally = Site(), defaultdict(Counter)
    for name, outcome, note in scorers[options.set](site, options.half):
        tally[outcome][half_of(name)] += 1
        if options.verbose:
            print(name, outcome, note, sep=" | ", flush=True)
    site.close()
    print("\n| | tuned | held-out |\n|---|---|---|")
    for outcome, counts in sorted(tally.items()):
        print(f"| {outcome} | {counts['tuned']} | {counts['held-out']} |")


if __name__ == "__main__":
    main()
