"""Fifty small sources on one tick, under the daemon, beside the release of format 1."""

import os
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

from crawls import source_for
from generated_site import write_shop
from harness import FORMAT_1, NO_TELEMETRY, Bench, Project, Timing, nginx, report

_DAEMON = """
import os, sys
from pipeline_assets.project.folder import Project
try:
    from pipeline_assets.defs.home import dagster_environment
except ImportError:
    from pipeline_assets.project.dagster_home import dagster_environment
program = os.path.join(os.path.dirname(sys.executable), "dagster-daemon")
command = [program, "run", "--module-name", "pipeline_assets.definitions"]
os.execve(program, command, os.environ | dagster_environment(Project.current()))
"""


def fifty_sources(bench: Bench) -> None:
    count = bench.scaled(50)
    write_shop(root := bench.folder / "site", 100)
    with nginx(root) as url:
        source = source_for("generated", [f"{url}/list/0"])
        ours = _one_tick(Project(bench.folder / "new"), source, count)
        old = _one_tick(Project(bench.folder / "old", bench.release(FORMAT_1)), source, count)
    report(f"{count} sources on one tick", Timing(ours), format_1=old)


def _one_tick(project: Project, source: str, count: int) -> float:
    """From the tick until every source has its receipt."""
    tick = (datetime.now(UTC) + timedelta(seconds=85)).replace(second=0, microsecond=0)
    schedule = f', "schedule": "{tick.minute} {tick.hour} * * *", "splay": 0}}'
    (sources := project.home / "sources").mkdir(parents=True)
    for number in range(count):
        (sources / f"shop{number}.yaml").write_text(source.removesuffix("}") + schedule)
    environment = os.environ | NO_TELEMETRY | project.variables
    with (project.home / "log").open("w") as log:
        options = {"stdout": log, "stderr": log, "cwd": project.home, "start_new_session": True}
        daemon = subprocess.Popen([sys.executable, "-c", _DAEMON], env=environment, **options)
    try:
        while len(list(project.home.glob("data/parsed/*/*/loaded.json"))) < count:
            if daemon.poll() is not None or datetime.now(UTC) > tick + timedelta(minutes=20):
                sys.exit((project.home / "log").read_text()[-4000:])
            time.sleep(0.5)
        return (datetime.now(UTC) - tick).total_seconds()
    finally:
        os.killpg(daemon.pid, signal.SIGKILL)
