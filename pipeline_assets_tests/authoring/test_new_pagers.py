"""`pipeline new` on pagers: which link is the next page's, with and without that page."""

import pytest

from pipeline_assets_tests.authoring.drafting import cards, doubts, drafted, written

PAGERS = {
    "an unknown word": lambda n: f"<a href=?page={n + 1}>Tovább</a>",
    "a picture": lambda n: f"<a href=?page={n + 1}><img src=/btn_next.gif></a>",
    "bare text": lambda n: f"<p>{n} | <a href=?page={n + 1}>{n + 1}</a></p>",
    "spoken numbers": lambda n: (
        f"<ul><li class=current>Page {n}<li><a href=?page={n + 1}><i>Page</i> {n + 1}</a></ul>"
    ),
}


@pytest.mark.parametrize("pager", PAGERS)
def test_a_link_that_was_drafted_untested_reaches_every_page(folder, site, pager):
    def page(seen):
        n = int(seen.query.get("page", 1))
        return cards(range(4 * n, 4 * n + 4)) + PAGERS[pager](n) * (n < 3)

    site.pages = {"/list": cards(range(4, 8)) + PAGERS[pager](1)}
    folder.cli("new", "shop", f"{site.url}/list")
    assert "`next` is untested" in doubts(folder)
    site.pages = {"/list": page}
    assert len(folder.cli("try", "shop", "--json").out.splitlines()) == 12


@pytest.mark.parametrize(
    "links",
    [
        "<div class=pager><a href=?mini=2027-02 title='Next month'>»</a></div>",
        "<p>Size <b>1</b> <a href=?size=2>2</a></p>",
        "<a href=?per_page=2>Fewer</a> <a href=/news?page=2>News</a>",
    ],
)
def test_other_links_that_count_up_are_no_next_page(folder, site, links):
    site.pages = {"/list": lambda seen: cards(range(9, 13) if seen.query else range(4)) + links}
    assert len(drafted(folder, f"{site.url}/list")) == 4
    assert "next" not in written(folder)


def test_a_first_page_that_is_served_again_is_too_few_rows(folder, site):
    site.pages = {"/list": f"{cards(range(4))}<a rel=next href=?page=2>Next</a>"}
    folder.cli("new", "shop", f"{site.url}/list")
    assert written(folder)["next"] == "a[rel=next]"
    assert written(folder)["checks"] == {"volume": {"min": 5}}


def test_a_link_to_another_host_is_left_to_the_user(folder, site):
    other = site.url.replace("127.0.0.1", "localhost")
    site.pages = {"/list": f"{cards(range(4))}<a rel=next href={other}/list?page=2>Next</a>"}
    folder.cli("new", "shop", f"{site.url}/list")
    assert "next" not in written(folder)
    assert "`fetch.hosts`" in doubts(folder)
    assert set(site.targets) == {"/list"}
