"""A home machine, workers and their servers, all on loopback."""

import os
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest

from pipeline_assets_tests.support import servers
from pipeline_assets_tests.support.folder import PIPELINE, Folder, hear_interrupts
from pipeline_assets_tests.support.waiting import wait_until


class Cluster:
    """A home machine and workers. They share servers, and no folder."""

    def __init__(self, home, variables, bucket, redis):
        self.home = home
        self.variables = variables
        self.bucket = bucket
        self.redis = redis
        self.processes = {}
        home.set_variables(variables)

    def machine(self, name):
        """With the home machine's source files and settings."""
        folder = Folder(self.home.root.with_name(name))
        no_data = shutil.ignore_patterns("data", "log")
        shutil.copytree(self.home.root, folder.root, ignore=no_data, dirs_exist_ok=True)
        return folder

    def start(self, *names):
        for name in names:
            folder = self.home if name == "home" else self.machine(name)
            options = ["--warehouse"] if name == "home" else ["--steps", "1"]
            with (folder.root / "log").open("a") as log:
                self.processes[name] = subprocess.Popen(
                    [PIPELINE, "worker", *options],
                    env=folder.environment,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    preexec_fn=hear_interrupts,
                )
        wanted = {"parse": len(self.processes), "fetch": len(self.processes.keys() - {"home"})}
        wait_until(lambda: all(self.holders(f"queue {q}") == n for q, n in wanted.items()))

    def holders(self, lock):
        from pipeline_assets.cluster.postgres_locks import ServerLocks

        with closing(ServerLocks(self.variables["PIPELINE_POSTGRES"])) as locks:
            return locks.holders(lock)

    def pull_plug(self, name):
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def cluster_around(folder):
    pytest.importorskip("celery", reason="the `cluster` extra is not installed")
    with (
        servers.postgres_server("fsync=off", "timezone=Asia/Tokyo") as postgres,
        servers.redis_server() as redis,
        servers.s3_server() as s3,
    ):
        bucket = s3.new_bucket()
        variables = bucket.settings | {
            "PIPELINE_POSTGRES": postgres.url,
            "PIPELINE_REDIS": f"redis://127.0.0.1:{redis.port}",
        }
        cluster = Cluster(folder, variables, bucket, redis)
        try:
            yield cluster
        finally:
            for name in list(cluster.processes):
                cluster.pull_plug(name)
