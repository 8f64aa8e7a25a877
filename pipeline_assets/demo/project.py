"""The demo's project folder, with the sites' past week in its archive."""

import io
import shutil
import tempfile
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pipeline_assets.crawl.warc_import import import_warc
from pipeline_assets.demo.rivals import catalogue
from pipeline_assets.demo.server import SITES, content_type
from pipeline_assets.demo.shop import DAYS, TODAY
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.derived import derived_files
from pipeline_assets.sources.loader import load_source, source_files
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.sync import open_source

_FILES = (
    *(f"sources/{name}.yaml" for name in SITES),
    "comparisons/prices.yaml",
    "exports/morning.yaml",
)


def prepare_demo(project: Project, urls: Mapping[str, str]) -> tuple[list[Source], list[date]]:
    """The sources, and the week's days."""
    _start_afresh(project)
    for path in map(project.root.joinpath, _FILES):
        template = Path(__file__).with_name(path.name).read_text()
        write_atomically(path, template.replace("SITE_URL", urls.get(path.stem, "")).encode())
    write_atomically(project.root / "catalogue.csv", catalogue().encode())
    sources = [load_source(project, name) for name in SITES]
    days = [sources[0].today() - timedelta(days=TODAY - number) for number in range(DAYS)]
    for source in sources:
        with open_source(project, source.name), tempfile.TemporaryDirectory() as scratch:
            for number, day in enumerate(days[:TODAY]):
                path = Path(scratch) / f"{source.name}-{day}.warc.gz"
                _write_warc(path, urls[source.name], SITES[source.name](number), day)
                import_warc(source, path)
    return sources, days


def _start_afresh(project: Project) -> None:
    marker = project.root / ".demo"
    is_used = project.root.exists() and any(project.root.iterdir())
    paths = (*source_files(project), *derived_files(project))
    has_other_files = any(str(path.relative_to(project.root)) not in _FILES for path in paths)
    if (is_used and not marker.exists()) or has_other_files:
        raise UsageError(
            f"{project.root} holds files that the demo did not make, and the demo starts its "
            "folder afresh. Choose another with --folder."
        )
    shutil.rmtree(project.data, ignore_errors=True)
    write_atomically(marker, b"")


def _write_warc(path: Path, site_url: str, pages: dict[str, str], day: date) -> None:
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for page_path, page in pages.items():
            headers = [("Content-Type", content_type(page))]
            record = writer.create_warc_record(
                site_url + page_path,
                "response",
                payload=io.BytesIO(page.encode()),
                http_headers=StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1"),
                warc_headers_dict={"WARC-Date": f"{day}T06:00:00Z"},
            )
            writer.write_record(record)
