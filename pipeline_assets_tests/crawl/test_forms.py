"""`next: {submit: CSS}`: forms and ASP.NET postbacks."""

import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl

import pytest

from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.frontier.forms import submissions
from pipeline_assets.sources.selector_spec import Selector
from pipeline_assets_tests.support.crawling import crawl, replayed, run_day, scraped
from pipeline_assets_tests.support.site import Reply

SOURCE = "start: URL/list.aspx\nnext: {submit: .next}\neach: li\nfields: {name: li}\nkey: name\n"
POSTBACK = (
    """<a class=next href="javascript:__doPostBack(&#39;ctl00$grid&#39;,&#39;Page$Next&#39;)">"""
)
NAMES = [f"{page}{letter}" for page in range(4) for letter in "ab"]


def grid(site, last_link):
    """A list that wants its session's cookie and the view state of the page before."""

    def answer(seen):
        form, session = dict(parse_qsl(seen.body.decode())), seen.headers.get("cookie")
        number, headers = 0, {"Set-Cookie": (fresh := f"id={len(site.seen)}")}
        if seen.method == "POST":
            owner, _, before = form["__VIEWSTATE"].strip("+").partition("/")
            if (form["__EVENTTARGET"], form["__EVENTARGUMENT"], owner) != ("ctl00$grid", "Page$Next", session):  # fmt: skip
                return Reply(status=500)
            number, headers, fresh = min(int(before) + 1, 3), {}, session
        state = f'<input type=hidden name=__VIEWSTATE value="{"+" * 5000}{fresh}/{number}">'
        rows = "".join(f"<li>{name}</li>" for name in NAMES[number * 2 :][:2])
        link = POSTBACK if number < 3 else last_link
        return Reply(f"<form method=post><input type=hidden name=__EVENTTARGET>{state}{rows}{link}Next</a></form>", headers=headers)  # fmt: skip

    site.pages = {"/list.aspx": answer}
    return SOURCE.replace("URL", site.url)


@pytest.mark.parametrize("last_link", ["<a>", "<a class='next aspNetDisabled'>", "<a class=next>", POSTBACK])  # fmt: skip
def test_postbacks_lead_to_the_last_page_however_it_ends(folder, site, last_link):
    folder.add_source(grid(site, last_link))
    verdict = run_day(folder)
    assert (verdict.passed, verdict.summary.rows, list(verdict.warnings)) == (True, 8, [])
    assert len(site.targets) == 4 + (last_link == POSTBACK)


def test_a_resumed_crawl_does_not_post_a_lost_sessions_state(folder, site):
    source = grid(site, "")
    folder.add_source(source + "fetch: {max_pages: 2}")
    stopped = crawl(folder)
    assert scraped(folder, source, "name") == NAMES
    assert replayed(folder, stopped)[1] == {}
    assert max(map(len, stopped.entries())) < 200


def submitted(html, content_type="text/html; charset=utf-8", encoding="utf-8"):
    page = Document(html.encode(encoding), content_type, "http://h/l?a=1", datetime.now(UTC))
    links = submissions(compile_selectors([Selector(css="#go")]), Scope(page, {}), {})
    return [link if isinstance(link, str) else f"{link['url']} {link['body']}" for link in links]


@pytest.mark.parametrize(
    ("inside", "sent"),
    [
        ("<input type=submit name=b value=Back><input id=go type=submit name=n value='Next >'>", "n=Next+%3E"),
        ("<button id=go name=page value=2>Next</button>", "page=2"),
        ("<span id=go><button name=page value=2>Next</button></span>", "page=2"),
        ("<input id=go type=image name=n>", "n.x=1&n.y=1"),
        ("<input name=q value=tea><input name=off value=1 disabled><input type=file name=f><button id=go>", "q=tea"),
        ("<input type=checkbox name=c value=1 checked><input type=checkbox name=c value=2><input type=checkbox name=c checked><button id=go>", "c=1&c=on"),
        ("<select name=s><option>a<option selected value=2>b</select><select name=t><option> x y </select><button id=go>", "s=2&t=x+y"),
        ("<textarea name=t>a\nb</textarea><button id=go>", "t=a%0D%0Ab"),
        ("<input id=go type=button onclick=\"__doPostBack('g','')\">", "__EVENTTARGET=g&__EVENTARGUMENT="),
        ("<a id=go href='javascript:WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions(\"g$n\", \"\", true))'>", "__EVENTTARGET=g%24n&__EVENTARGUMENT="),
    ],
)  # fmt: skip
def test_a_form_is_sent_as_a_browser_sends_it(inside, sent):
    assert submitted(f"<form method=POST>{inside}</form>") == [f"http://h/l?a=1 {sent}"]


def test_the_method_action_owner_and_encoding_of_a_form():
    assert submitted("<form><input name=p value=2><button id=go></form>") == ["http://h/l?p=2"]
    outside = "<form id=f action=/a></form><input form=f name=p value=2><button id=go form=f formmethod=post formaction=/b>"
    assert submitted(outside) == ["http://h/b p=2"]
    latin = "<form method=post><input name=q value=Käse><button id=go></form>"
    assert submitted(latin, "text/html; charset=latin-1", "latin-1") == ["http://h/l?a=1 q=K%E4se"]
    assert submitted("<form method=post><button id=go disabled></form>") == []
    with pytest.raises(BadPage, match="no form"):
        submitted("<button id=go>")


def test_a_script_that_cannot_be_submitted_blocks_the_day(folder, site):
    site.pages = {
        "/list.aspx": "<form><li>a</li><a class=next href='javascript:more(2)'>Next</a></form>"
    }
    folder.add_source(SOURCE.replace("URL", site.url))
    assert not run_day(folder).passed


def test_a_search_form_is_filled_in_and_each_rows_postback_leads_to_its_page(folder, site):
    def answer(seen):
        form = dict(parse_qsl(seen.body.decode()))
        if row := form.get("__EVENTARGUMENT"):
            return f"<h1>{form['__VIEWSTATE']} {row}</h1>"
        link = (
            "<li><b>{0}</b><a href=\"javascript:__doPostBack('grid','Select${0}')\">More</a></li>"
        )
        rows = "".join(map(link.format, "01")) * ("go" in form)
        state = f"<input type=hidden name=__VIEWSTATE value='{form.get('q')}{form.get('pin')}'>"
        return f"<form></form><form method=post>{state}<input name=q><button name=go value=1></button>{rows}</form>"

    site.pages = {"/": answer}
    folder.set_variables({"PIN": "-4711-0815"})
    source = f"""
        start: {site.url}
        for_each: {{term: [tea, käse]}}
        follow:
          link: {{submit: button, form: {{q: "{{term}}", pin: "${{PIN}}"}}}}
          each: li
          fields: {{number: b}}
          follow: {{link: {{submit: a}}, fields: {{title: h1}}}}
    """
    expected = [(t, n, f"{t}${{PIN}} Select${n}") for t in ("käse", "tea") for n in "01"]
    assert scraped(folder, source, "term", "number", "title") == expected
    assert b"-4711-0815" in site.seen[-1].body


def test_a_next_that_matches_a_pagers_numbers_is_refused(folder, site):
    links = (POSTBACK.replace("Next", number) + f"{number}</a>" for number in "23")
    site.pages["/list.aspx"] = f"<form method=post><li>a</li>{''.join(links)}</form>"
    folder.add_source(SOURCE.replace("URL", site.url))
    (reason,) = replayed(folder, crawl(folder))[1].values()
    assert "several controls for `next` to submit (2, 3)" in reason


def test_forms_whose_values_the_session_keeps_get_their_own_pages(folder, site):
    chosen = []

    def select(seen):
        chosen.append(dict(parse_qsl(seen.body.decode()))["id"])
        time.sleep(0.02)
        return Reply(status=302, headers={"Location": "/detail"})

    forms = (f"<form method=post action=/select><button name=id value={n}>{n}</button></form>" for n in "abcd")  # fmt: skip
    site.pages |= {"/": "".join(forms), "/select": select, "/detail": lambda _: f"<h1>{chosen[-1]}"}
    source = f"start: {site.url}\neach: form\nfields: {{id: button}}\nkey: id\n"
    source += "follow: {link: {submit: button}, fields: {shown: h1}}"
    assert scraped(folder, source, "id", "shown") == [(n, n) for n in "abcd"]
