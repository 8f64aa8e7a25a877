"""Scores `pipeline repair`, and Scrapling's adaptive selectors, on seeded redesigns.

python benchmarks/repair.py [--seeds 20] [--first-seed 0] [--list-pages 50] [--peers PYTHON]

A selector is broken if it gives the right value on under 95% of the redesigned rows. The repair
fixes it only if what it wrote is right on every row of the site, and anything else that it wrote
is wrong. Scrapling is asked about fields only, on ten rows, each saved from that very row and
given its right card. It fixes a field with nine right, and is wrong with two wrong values.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from lxml import etree

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.repair_redesigns import Redesign
from benchmarks.repair_sites import (
    SOURCES,
    Scene,
    crawl_and_judge,
    page_scope,
    ref_in,
    saved_pages,
    scenes,
)
from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.authoring.repair.row_alignment import root_of
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.selector_spec import Selector
from pipeline_assets_tests.support.site import Site

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COLUMNS = ("broken", "fixed", "wrong", "removed", "reported gone")
Tally = Counter[tuple[str, str]]


def score_site(name: str, options: argparse.Namespace, scratch: Path, tally: Tally) -> None:
    pages = saved_pages(DATA, name, options.list_pages)
    flat = {path: page for each in pages for path, page in each.items()}
    site, good = Site(), Project(scratch / name)
    good.sources.mkdir(parents=True)
    (good.sources / "site.yaml").write_text(SOURCES[name].replace("URL", site.url))
    site.pages = flat
    assert crawl_and_judge(load_source(good, "site"))
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        redesign = Redesign.of(seed)
        redesigned = {path: redesign.applied(page) for path, page in flat.items()}
        site.pages = {path: page for path, (page, _) in redesigned.items()}
        project = Project(shutil.copytree(good.root, scratch / f"{name}-{seed}"))
        source = load_source(project, "site")
        crawl_and_judge(source)
        archived, said, seconds = len(site.seen), *repair(project)
        fixed = load_source(project, "site").spec
        notes = []
        for scene in scenes(source.spec, pages, redesign, redesigned).values():
            ref = ref_in(fixed, scene.ref)
            is_removed = scene.ref.at[-1] in redesign.removed
            is_broken = scene.right_share(scene.ref) < 0.95
            written = ref.selectors != scene.ref.selectors
            is_right = written and not is_removed and scene.right_share(ref) == 1
            counts = (
                is_broken and not is_removed,
                is_broken and is_right,
                written and not is_right,
                is_removed,
                is_removed and f"{ref.name}: gone" in said,
            )
            kind = "fields" if ref.kind == "field" else "each, next, link"
            tally.update((f"repair: {kind}", c) for c, n in zip(COLUMNS, counts, strict=True) if n)
            if counts[2] or counts[0] != counts[1] or counts[3] != counts[4]:
                notes.append(f"{'WRONG' if counts[2] else 'missed'} {ref.name}")
            if is_broken and ref.kind == "field" and options.peers.exists():
                tally.update(
                    ("Scrapling: fields", c) for c in scrapling(scene, is_removed, options)
                )
        fetched = len(site.seen) - archived
        print(f"{name} {seed}: {seconds}, {fetched} requests", *notes, sep="; ", flush=True)
        if options.verbose or notes:
            print(redesign, said, sep="\n")
        shutil.rmtree(project.root)
    site.close()


def repair(project: Project) -> tuple[str, str]:
    command = [Path(sys.executable).with_name("pipeline"), "repair", "site", "--write"]
    began = os.times()
    environment = os.environ | {"PIPELINE_HOME": str(project.root)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    *_, user, system, wall = (now - then for now, then in zip(os.times(), began, strict=True))
    return done.stdout + done.stderr, f"{wall:.1f} s ({user + system:.1f} s of CPU)"


def scrapling(scene: Scene, is_removed: bool, options: argparse.Namespace) -> list[str]:
    ref, selector = scene.ref, scene.ref.selectors[0]
    read = ref.reader(ref.selectors)
    rows = sample_evenly(
        [each for each in zip(scene.old, scene.new, strict=True) if read(each[0])], 10
    )
    written = selector.query or (*selector.css, *selector.xpath)[0]
    query, _, attribute = written.removesuffix(")").partition("::attr(")
    asked = {"language": "xpath" if selector.xpath else "css", "query": query}
    questions = [
        asked | {"many": ref.spec.many, "old": _markup(old), "new": _markup(new)}
        for old, new in rows
    ]
    script = Path(__file__).with_name("repair_scrapling.py")
    answers = subprocess.check_output([options.peers, script], input=json.dumps(questions).encode())
    # What it finds is read with the field's own type, and with a regex that suits any class name.
    regex = rf"\b({'|'.join(ref.spec.map)})\b" if ref.spec.map else selector.regex
    xpath = "//div[@id='found']/*" + f"/@{attribute}" * bool(attribute)
    each = ref.reader([Selector.model_construct(xpath=(xpath,), regex=regex)])
    right = wrong = 0
    for (old, _), elements in zip(rows, json.loads(answers), strict=True):
        found = "".join(elements).replace("<td", "<p").replace("<th", "<p")
        value = each(page_scope("/", f"<div id=found>{found}</div>"))
        right += value == read(old)
        wrong += value not in (None, read(old))
    if is_removed:
        return ["removed", *["wrong"] * (wrong > 1), *["reported gone"] * (wrong + right == 0)]
    return ["broken", *["fixed"] * (right >= 9), *["wrong"] * (wrong > 1)]


def _markup(scope) -> str:
    return etree.tostring(root_of(scope), method="html", encoding="unicode")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--list-pages", type=int, default=50, help="of 20 books each")
    parser.add_argument("--sites", nargs="+", choices=list(SOURCES), default=list(SOURCES))
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers/bin/python"))
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    if not options.peers.exists():
        print(f"Scrapling is left out: {options.peers} is not a Python that has it.")
    tally: Tally = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sites:
            score_site(name, options, Path(scratch), tally)
    print("\n| |", " | ".join(COLUMNS), "|\n|---|" + "---|" * len(COLUMNS))
    for row in sorted({row for row, _ in tally}, key=str.lower):
        print(f"| {row} |", " | ".join(str(tally[row, column]) for column in COLUMNS), "|")


if __name__ == "__main__":
    main()
