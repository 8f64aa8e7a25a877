"""A project folder with the shop as its source and the shop's past week in its archive."""

import io
import shutil
import tempfile
from datetime import date, timedelta
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pipeline_assets.crawl.warc_import import import_warc
from pipeline_assets.demo.shop import DAYS, TODAY, pages_on
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source, source_files
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.sync import open_source


def prepare_demo(project: Project, shop_url: str) -> tuple[Source, list[date]]:
    """The source, and the week's days."""
    _start_afresh(project)
    template = Path(__file__).with_name("shop.yaml").read_text()
    write_atomically(project.sources / "shop.yaml", template.replace("SHOP_URL", shop_url).encode())
    source = load_source(project, "shop")
    days = [source.today() - timedelta(days=TODAY - number) for number in range(DAYS)]
    with open_source(project, source.name), tempfile.TemporaryDirectory() as scratch:
        for number, day in enumerate(days[:TODAY]):
            path = Path(scratch) / f"shop-{day}.warc.gz"
            _write_warc(path, shop_url, pages_on(number), day)
            import_warc(source, path)
    return source, days


def _start_afresh(project: Project) -> None:
    marker = project.root / ".demo"
    is_used = project.root.exists() and any(project.root.iterdir())
    has_other_sources = any(path.stem != "shop" for path in source_files(project))
    if (is_used and not marker.exists()) or has_other_sources:
        raise UsageError(
            f"{project.root} holds files that the demo did not make, and the demo starts its "
            "folder afresh. Choose another with --folder."
        )
    shutil.rmtree(project.data, ignore_errors=True)
    write_atomically(marker, b"")


def _write_warc(path: Path, shop_url: str, pages: dict[str, str], day: date) -> None:
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for page_path, page in pages.items():
            headers = [("Content-Type", "text/html; charset=utf-8")]
            record = writer.create_warc_record(
                shop_url + page_path,
                "response",
                payload=io.BytesIO(page.encode()),
                http_headers=StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1"),
                warc_headers_dict={"WARC-Date": f"{day}T06:00:00Z"},
            )
            writer.write_record(record)
