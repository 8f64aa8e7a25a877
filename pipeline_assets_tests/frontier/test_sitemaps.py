import gzip
import json

import pytest

from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.sitemaps import read_sitemap
from pipeline_assets.project.errors import SourceError
from pipeline_assets_tests.support.crawling import crawl
from pipeline_assets_tests.support.site import Reply


def read(body):
    return read_sitemap(body, Entry("", "ok", timestamp(), "http://shop.test/sitemap.xml"), Masks())


def test_an_index_of_every_kind_of_sitemap(folder, site):
    def urlset(*paths):
        urls = "".join(f"<url><loc>\n {path} </loc></url>" for path in paths)
        return (
            f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'.encode()
        )

    children = {
        "/sitemap.xml?from=1&to=9": urlset(f"{site.url}/p/query", "/about"),
        "/once.xml.gz": gzip.compress(urlset("p/relative")),
        "/twice.xml.gz": Reply(
            gzip.compress(gzip.compress(urlset("/p/twice"))), headers={"Content-Encoding": "gzip"}
        ),
        "/labelled.xml.gz": Reply(
            gzip.compress(urlset("/p/a?b=1&c=2")), headers={"Content-Encoding": "gzip"}
        ),
        "/list.txt": f"\ufeff{site.url}/p/text\r\n\r\n{site.url}/p/query\r\n",
        "/empty.xml": "<urlset/>",
    }
    entries = "".join(
        f"<sitemap><loc>{p.replace('&', '&amp;')}</loc></sitemap>"
        for p in [*children, "/index.xml"]
    )
    site.pages = children | {"/index.xml": f"<sitemapindex>{entries}</sitemapindex>"}
    site.fallback = lambda seen: f"<h1>{seen.target}</h1>"
    folder.add_source(
        f"start: {{sitemap: {site.url}/index.xml, match: /p/}}\nfields: {{title: h1}}"
    )
    folder.cli("run")
    assert sorted(title for (title,) in folder.sql("SELECT title FROM shop.records")) == [
        "/p/a?b=1&c=2", "/p/query", "/p/relative", "/p/text", "/p/twice",
    ]  # fmt: skip


@pytest.mark.parametrize(
    "body",
    [
        b"<html><body>Log in</body></html>",
        b"",
        b"Forbidden",
        b"<urlset><url><loc>/a</loc></url><url><lo",
        gzip.compress(b"<urlset/>")[:-4],
    ],
)
def test_what_is_not_a_whole_sitemap_fails(body):
    with pytest.raises(BadPage):
        read(body)


def test_saved_sitemaps_give_what_their_manifest_counts(shared_data):
    disagreements = {}
    for line in (shared_data / "sitemaps/manifest.jsonl").read_text().splitlines():
        listed = json.loads(line)
        pages, sitemaps = read((shared_data / "sitemaps" / listed["file"]).read_bytes())
        found = len(pages) + len(sitemaps)
        if found != listed["entries"]:
            disagreements[listed["file"]] = found
    assert disagreements == {}


def test_a_match_that_runs_away_is_stopped_and_named(folder, site, monkeypatch):
    monkeypatch.setattr("pipeline_assets.extract.timed_regex._SECONDS", 0.05)
    site.pages = {"/sitemap.txt": f"{site.url}/{'a' * 60}!"}
    match = "'/(a|aa)+$'"
    folder.add_source(
        f"start: {{sitemap: {site.url}/sitemap.txt, match: {match}}}\nfields: {{t: h1}}"
    )
    with pytest.raises(SourceError, match="The regex of a sitemap's `match`"):
        crawl(folder)
