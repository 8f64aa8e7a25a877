"""`type: file`."""

import hashlib

import pytest

from pipeline_assets_tests.support.crawling import crawl, replayed, scraped
from pipeline_assets_tests.support.site import Reply

SOURCE = "start: URL/\neach: li\nfields: {name: b, sheet: {css: a, type: file}}\nkey: name\n"
LIST = "<li><b>a</b><a href='/a.pdf#page=2'>PDF</a></li><li><b>b</b><a href=/b.pdf>PDF</a></li>"


def pdf(content):
    return Reply(b"%PDF-1.4 " + content, headers={"Content-Type": "application/pdf"})


def digest(content):
    return f"sha256:{hashlib.sha256(pdf(content).body).hexdigest()}"


def test_a_replaced_attachment_is_a_change(days, folder):
    before = {"/": LIST, "/a.pdf": pdf(b"one"), "/b.pdf": pdf(b"two")}
    days.live(SOURCE, before, before | {"/a.pdf": pdf(b"new")})
    changes = "SELECT name, _field, _old, _new FROM shop.changes WHERE _change = 'changed'"
    assert folder.sql(changes) == [("a", "sheet", digest(b"one"), digest(b"new"))]


def test_files_of_detail_pages_are_fetched_once_each(folder, site):
    site.pages = {
        "/": "<a href=/1></a><a href=/2></a>",
        "/all.pdf": pdf(b"all"),
        "/1.pdf": pdf(b"1"),
    }
    site.fallback = lambda seen: f"<h1>x</h1><a href=/all.pdf></a><a href={seen.path}.pdf></a>"
    site.pages["/2.pdf"] = Reply(status=404)
    source = f"start: {site.url}\nfollow: {{link: a, fields: {{files: {{css: a, type: file, many: true}}}}}}"
    assert scraped(folder, source, "files") == [[digest(b"all")], [digest(b"all"), digest(b"1")]]
    assert len(site.targets) == 6


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(status=403), "answered 403"),
        (Reply("<!doctype html><html><h1>Sign in</h1></html>"), "answers with a web page"),
        (Reply(b"", headers={"Content-Type": "application/pdf"}), "is empty"),
    ],
)
def test_a_file_that_fails_rejects_its_row_and_is_no_new_version(folder, site, reply, said):
    site.pages = {"/": LIST, "/a.pdf": reply, "/b.pdf": pdf(b"two")}
    folder.add_source(SOURCE.replace("URL", site.url))
    (bad, good), failures = replayed(folder, crawl(folder))
    assert (bad["sheet"], bad["_faults"]) == (None, [f"sheet is a file that {said}"])
    assert (good["sheet"], failures) == (digest(b"two"), {f"{site.url}/a.pdf": said})


def test_a_day_from_before_the_field_has_it_empty(folder, site):
    site.pages = {"/": LIST}
    folder.add_source(SOURCE.replace("URL", site.url).replace("file", "url"))
    crawled = crawl(folder)
    folder.add_source(SOURCE.replace("URL", site.url))
    rows, failures = replayed(folder, crawled)
    assert [(row["sheet"], row.get("_faults")) for row in rows] == [(None, None)] * 2
    assert not failures
