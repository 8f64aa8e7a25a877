"""`pipeline new`: drafts a source from a URL, validates it and writes its file."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pipeline_assets.authoring.new.draft import source_text
from pipeline_assets.authoring.new.examples import Example
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_kinds import draft_source, finish
from pipeline_assets.authoring.new.watchlist_start import from_watchlist
from pipeline_assets.authoring.trial import with_one_retry
from pipeline_assets.authoring.yaml_text import flow_yaml
from pipeline_assets.crawl.page_client import NoPage, open_page_client
from pipeline_assets.extract.urls import is_web
from pipeline_assets.frontier.seeds import masks_of, request_of, resolve_seeds
from pipeline_assets.frontier.watchlists import read_watchlist
from pipeline_assets.project.errors import PipelineError, SourceError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source, source_files
from pipeline_assets.sources.source import Source

_MAX_PATH = 255


@dataclass(frozen=True)
class Created:
    source: Source
    text: str


def create_source(project: Project, name: str, url: str, examples: Sequence[Example]) -> Created:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", name):
        raise UsageError(f"`{name}` cannot name a source. Use only a-z, digits, `_` and `-`.")
    for path in source_files(project):
        if path.stem.lower().replace("-", "_") == name.lower().replace("-", "_"):
            raise _name_taken_error(path)
    watchlist = _watchlist(project, url)
    if not (watchlist or is_web(url.lower()) or url.startswith("${")):
        raise UsageError(
            f"`{url}` is neither a web address nor a file. Begin it with https:// or http://."
        )
    rows = list(read_watchlist(project.root / watchlist, ())) if watchlist else []
    # The project's defaults say how to fetch, before there is a source to say so.
    minimal = f"start: {flow_yaml({'file': str(watchlist)} if watchlist else url)}\n"
    blank = with_one_retry(_load_text(project, name, minimal + "fields: {title: h1}\n", watchlist))
    masks = masks_of(blank)
    first = request_of(resolve_seeds(blank, blank.today())[0], masks).url
    with open_page_client(blank) as fetch_one:
        try:
            fetcher = PageFetcher(fetch_one, masks, first)
        except NoPage as error:
            raise PipelineError(f"{error} Check the address; nothing was written.") from None
        if watchlist:
            draft = from_watchlist(watchlist, rows, fetcher)
            finish(draft, draft.levels[0].rows[0], fetcher, examples)
        else:
            draft = draft_source(url, fetcher, examples)
    text = source_text(draft, scheduled=blank.spec.schedule is None)
    source = _load_text(project, name, text, watchlist)
    path = project.sources / f"{name}.yaml"
    project.sources.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise _name_taken_error(path) from None
    return Created(source, text)


def _watchlist(project: Project, name: str) -> Path | None:
    """The file of that name, relative to the project's folder if it is in there."""
    paths = (
        ()
        if "://" in name or len(name) > _MAX_PATH
        else (Path(name).resolve(), (project.root / name).resolve())
    )
    path = next((path for path in paths if path.is_file()), None)
    root = project.root.resolve()
    return path.relative_to(root) if path and path.is_relative_to(root) else path


def _name_taken_error(path: Path) -> UsageError:
    return UsageError(f"sources/{path.name} exists. Choose another name, or remove that file.")


def _load_text(project: Project, name: str, text: str, watchlist: Path | None) -> Source:
    """Load the text as a source, with the project's defaults, in a temporary folder."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Project(Path(folder))
        scratch.sources.mkdir()
        for defaults in project.sources.glob("_defaults.y*ml"):
            shutil.copy(defaults, scratch.sources)
        # The defaults may name a transform.
        for module in (*project.root.glob("*.py"), *project.sources.glob("*.py")):
            (scratch.root / module.name).touch()
        if watchlist and not watchlist.is_absolute():
            (scratch.root / watchlist).parent.mkdir(parents=True, exist_ok=True)
            (scratch.root / watchlist).touch()
        (scratch.sources / f"{name}.yaml").write_text(text, encoding="utf-8")
        try:
            return replace(load_source(scratch, name), project=project)
        except SourceError as error:
            message = re.sub(rf"^sources/{name}\.yaml(:\d+)?: ", "", str(error), flags=re.M)
            raise UsageError(message.replace("Rename the file", "Choose another")) from None
