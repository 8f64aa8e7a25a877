"""`pipeline ui` and `pipeline exec`, which hand over to Dagster's own programs."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from pipeline_assets.cli.arguments import current_project
from pipeline_assets.cli.output import say
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.project.errors import PipelineError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import no_sources, source_files


def open_ui(port: int) -> None:
    run_ui(current_project(), port)


def run_ui(project: Project, port: int) -> None:
    """Runs Dagster until it is told to stop. Raises if it ends by itself."""
    command, environment = _ui_command(project, port)
    # As from Ctrl-C, when the terminal closes.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # In its own session it hears Ctrl-C once, from here. Twice would cut its shutdown short.
    with subprocess.Popen(
        command, env=environment, cwd=project.root, start_new_session=True
    ) as dagster:
        was_stopped = False
        while dagster.returncode is None:
            try:
                dagster.wait()
            except KeyboardInterrupt:
                was_stopped = True
                dagster.send_signal(signal.SIGINT)
    # `dagster dev` exits with 0 even when its daemon or its web server has died.
    if not was_stopped:
        raise PipelineError(
            "Dagster stopped by itself, so no schedule is running. "
            "Its log above has the cause. To start it again: pipeline ui"
        )


def exec_in_project(command: list[str]) -> None:
    project = current_project()
    # Beside this Python first, since a service's PATH knows no virtual environment.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if not (program := shutil.which(command[0], path=path)):
        raise UsageError(
            f"There is no program `{command[0]}`. Try dagster-webserver or dagster-daemon."
        )
    program = str(Path(program).absolute())
    environment = dict(os.environ) | dagster_environment(project)
    os.chdir(project.root)
    os.execve(program, command, environment)


def _ui_command(project: Project, port: int) -> tuple[list[str], dict[str, str]]:
    if not source_files(project):
        raise no_sources(project)
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise UsageError(f"Port {port} cannot be used: {error.strerror}. Choose another.") from None
    # Started in a script's background, Dagster would inherit an ignored SIGINT and never stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    say(f"Starting Dagster at http://127.0.0.1:{port}. Ctrl-C stops it.")
    command = [
        sys.executable,
        "-m",
        "dagster",
        "dev",
        "--module-name",
        "pipeline_assets.definitions",
    ]
    # The UI has no login, so it listens on loopback only.
    command += ["--host", "127.0.0.1", "--port", str(port)]
    # Alerts link to their runs here, unless the user has named another address.
    name = "PIPELINE_UI_URL"
    links = {name: project.environment().get(name, f"http://127.0.0.1:{port}")}
    return command, links | dict(os.environ) | dagster_environment(project)
