"""A project folder, used as its owner would: through files and the `pipeline` command."""

import io
import os
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from textwrap import dedent
from unittest import mock

import duckdb
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from pipeline_assets.cli.main import main
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source
from pipeline_assets_tests.support.site import Reply

PIPELINE = str(Path(sys.executable).with_name("pipeline"))
RELATIONS = ("records", "latest", "history", "changes", "quarantine", "crawls")


def days_ago(count):
    return datetime.now(UTC).date() - timedelta(days=count)


def hear_interrupts():
    """A test run in a script's background would hand on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


class Folder:
    def __init__(self, root):
        self.root = root
        self.project = Project(root)
        self.write("sources/_defaults.yaml", "fetch: {delay: 0, backoff: 0.01}")

    @property
    def environment(self):
        return os.environ | {"PIPELINE_HOME": str(self.root)}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        return path

    def set_variables(self, variables):
        self.write(".env", "".join(f"{name}={value}\n" for name, value in variables.items()))
        self.project = Project(self.root)

    def add_source(self, text, name="shop"):
        self.write(f"sources/{name}.yaml", text)

    def source(self, name="shop"):
        return load_source(self.project, name)

    def cli(self, *arguments, expect=0):
        """Run the command in this process, which saves importing Dagster each time."""
        out, err, code = io.StringIO(), io.StringIO(), 0
        on_terminate = signal.getsignal(signal.SIGTERM)
        with (
            mock.patch.dict(os.environ, self.environment),
            mock.patch.object(sys, "argv", ["pipeline", *map(str, arguments)]),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main()
            except SystemExit as exit:
                code = exit.code or 0
        signal.signal(signal.SIGTERM, on_terminate)
        result = Result(code, out.getvalue(), err.getvalue())
        assert expect is None or code == expect, result.text
        assert "Traceback" not in result.text
        return result

    def start(self, *arguments, **variables):
        """Run the command as a process of its own."""
        return subprocess.Popen(
            [PIPELINE, *map(str, arguments)],
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=hear_interrupts,
        )

    def sql(self, query):
        with duckdb.connect(self.project.warehouse, read_only=True) as connection:
            return connection.execute(query).fetchall()

    def value(self, query):
        return self.sql(query)[0][0]

    def tables(self, name="shop"):
        return {table: self.sql(f"FROM {name}.{table} ORDER BY ALL") for table in RELATIONS}

    def archive(self, day, url, pages, name="shop", hour=6):
        """Import `pages` as what the site at `url` showed on that day."""
        path = self.root / f"{name}-{day}-{hour}.warc.gz"
        write_warc(path, url, pages, f"{day}T{hour:02}:00:00Z")
        return self.cli("import", name, path)

    def backfill(self, first, last, name="shop", expect=0):
        return self.cli("run", name, "--from", first, "--to", last, expect=expect)


def write_warc(path, url, pages, fetched_at):
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for page_path, page in pages.items():
            reply = page if isinstance(page, Reply) else Reply(page)
            headers = {"Content-Type": "text/html; charset=utf-8"} | reply.headers
            body = reply.body.encode() if isinstance(reply.body, str) else reply.body
            record = writer.create_warc_record(
                url + page_path,
                "response",
                payload=io.BytesIO(body),
                http_headers=StatusAndHeaders(f"{reply.status} X", [*headers.items()], "HTTP/1.1"),
                warc_headers_dict={"WARC-Date": fetched_at},
            )
            writer.write_record(record)
