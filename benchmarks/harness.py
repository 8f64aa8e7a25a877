"""Serving pages with nginx on loopback, and timing whole processes."""

import compileall
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import psutil

NO_TELEMETRY = {"DAGSTER_DISABLE_TELEMETRY": "1", "RUNTIME__DLTHUB_TELEMETRY": "false"}
FORMAT_1 = "5d2ddb5"
_ON_ANOTHER_DAY = """
import sys, time, time_machine
from pipeline_assets.cli.main import main
time_machine.travel(time.time() + 86400 * int(sys.argv.pop(1))).start()
main()
"""
_NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr error;
events {{}}
http {{
    access_log off; log_not_found off; sendfile on; keepalive_requests 1000000;
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    default_type text/html; charset utf-8;
    server {{
        listen 127.0.0.1:{port}; root {root};
        # Every /copyN/ is the whole site again. A cache must ask before it reuses a page.
        rewrite ^/copy[0-9]+(/.*)$ $1 break;
        add_header Cache-Control no-cache;
    }}
}}
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Resident memory at its peak, summed over the process and its children.
    megabytes: float = 0
    output: str = ""


def timed(*command: object, **variables: str) -> Timing:
    environment = os.environ | NO_TELEMETRY | variables
    with tempfile.TemporaryFile("w+") as output:
        began, peak, polls = time.perf_counter(), 0, 0
        process = psutil.Popen([*map(str, command)], env=environment, stdout=output, stderr=output)
        while process.poll() is None:
            if (polls := polls + 1) % 20 == 0:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        output.seek(0)
        if process.returncode:
            sys.exit(f"{command[:4]} failed:\n{output.read()}")
        return Timing(seconds, peak / 2**20, output.read())


@dataclass(frozen=True)
class Project:
    """A project folder with one source, `shop`."""

    home: Path
    # Another release's checkout, to run in place of this one.
    code: Path | None = None

    @property
    def variables(self) -> dict[str, str]:
        return {"PIPELINE_HOME": str(self.home)} | (
            {"PYTHONPATH": str(self.code)} if self.code else {}
        )

    def write(self, source: str) -> "Project":
        (self.home / "sources").mkdir(parents=True, exist_ok=True)
        (self.home / "sources/shop.yaml").write_text(source)
        return self

    def pipeline(self, *arguments: object, days_ahead: int = 0) -> Timing:
        if days_ahead:
            return timed(
                sys.executable,
                "-P",
                "-c",
                _ON_ANOTHER_DAY,
                days_ahead,
                *arguments,
                **self.variables,
            )
        return timed(Path(sys.executable).with_name("pipeline"), *arguments, **self.variables)

    def sql(self, query: str) -> list[tuple[object, ...]]:
        with duckdb.connect(self.home / "data/warehouse.duckdb", read_only=True) as connection:
            return connection.execute(query).fetchall()


@dataclass(frozen=True)
class Bench:
    folder: Path
    peers: Path
    data: Path
    scale: float

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 1)

    def project(self, source: str, name: str = "project") -> Project:
        return Project(self.folder / name).write(source)

    def release(self, commit: str) -> Path:
        if not (folder := self.folder / commit).exists():
            command = ["git", "archive", "--output", packed := self.folder / "release.tar", commit]
            subprocess.run(command, cwd=Path(__file__).resolve().parent.parent, check=True)
            shutil.unpack_archive(packed, folder, filter="data")
            compileall.compile_dir(folder / "pipeline_assets", quiet=1)
        return folder

    def peer(self, name: str, *arguments: object) -> Timing:
        return timed(self.peers, Path(__file__).with_name("peers") / f"with_{name}.py", *arguments)


def report(work: str, ours: Timing, **others: float) -> None:
    ratios = (
        f"{name.replace('_', ' ')} {s:.2f} s, {s / ours.seconds:.2f}x" for name, s in others.items()
    )
    memory = f", {ours.megabytes:.0f} MB" * bool(ours.megabytes)
    print(" | ".join([work, f"ours {ours.seconds:.2f} s{memory}", *ratios]), flush=True)


def agree(what: str, *results: object) -> None:
    if any(result != results[0] for result in results):
        sys.exit(f"The results differ: {what}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for_port(port: int) -> None:
    for _ in range(1200):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    sys.exit(f"Nothing came to listen on port {port}.")


@contextmanager
def nginx(root: Path) -> Iterator[str]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "nginx.conf")
        settings.write_text(_NGINX.format(folder=folder, port=port, root=root))
        with subprocess.Popen(["nginx", "-e", "stderr", "-c", settings]) as server:
            try:
                wait_for_port(port)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()
