"""Submits a login form. The exchange is not archived."""

from datetime import UTC, datetime
from functools import partial
from urllib.parse import parse_qsl

from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.cookies import LOGIN_JAR
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors, first_matches
from pipeline_assets.frontier.templates import fill, form_body
from pipeline_assets.project.errors import PipelineError, TransientError
from pipeline_assets.sources.fetch_spec import Login


async def log_in(client: Client, login: Login, combination: str = "") -> None:
    """Each combination logs in, since a site may keep the choice of a store in the session."""
    values = dict(parse_qsl(combination))
    url = client.masks.page(login.url, login.url) or login.url
    # Sites commonly bar robots from the login page, which is not crawled but used as asked.
    fetch = partial(client.fetch_with_retries, depth=None, obey_robots=False)
    first = Request(url, combination=combination, jar=LOGIN_JAR)
    try:
        page = _document(await fetch(first), client)
        action, hidden = _form(page, login) or (url, {})
        if client.masks.host(action) != client.masks.host(url):
            raise PipelineError(
                f"The form at {url} posts to another host, {action}, and credentials never "
                "cross hosts. If you trust it, make that host's form the `login.url`."
            )
        form = hidden | {name: fill(text, values) for name, text in login.form.items()}
        response = await fetch(first._replace(url=action, body=form_body(form), body_type="form"))
        _check_outcome(response, client, login)
    except (FetchError, BadPage) as error:
        raise TransientError(f"Logging in failed: {url}: {error}. Nothing was crawled.") from None


def _document(response: Response, client: Client) -> Document:
    content_type = response.header("content-type")
    return Document(
        response.body, content_type, response.url, datetime.now(UTC), None, client.masks
    )


def _form(page: Document, login: Login) -> tuple[str, dict[str, str]] | None:
    """Where the form that has most of our fields posts to, and its hidden inputs."""

    def matching_inputs(form: Element) -> int:
        return sum(field.get("name") in login.form for field in form.iter("input"))

    form = max(page.tree.iter("form"), key=matching_inputs, default=None)
    if form is None:
        return None
    hidden = {
        name: field.get("value", "")
        for field in form.iter("input")
        if field.get("type", "").lower() == "hidden" and (name := field.get("name"))
    }
    action = form.get("action")
    return (action and page.linked_page(action)) or page.url, hidden


def _check_outcome(response: Response, client: Client, login: Login) -> None:
    page = _document(response, client)
    if response.status >= 400:
        problem = f"it answered {response.status}"
    elif login.expect and not first_matches(compile_selectors(login.expect), Scope(page, {})):
        problem = "the page after it lacks what `login.expect` selects"
    elif not login.expect and page.tree.xpath("//input[@type='password']"):
        problem = "the page after it still asks for a password"
    else:
        return
    raise PipelineError(
        f"Logging in at {login.url} failed: {problem}. Check the values under `login.form`."
    )
