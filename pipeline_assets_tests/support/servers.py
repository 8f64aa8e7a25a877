"""Throwaway database servers on loopback. Each skips its tests where it is not installed."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest

from pipeline_assets_tests.support.waiting import free_port, wait_until

POSTGRES_PASSWORD = "s3same/open@42"


@dataclass
class Server:
    command: list
    port: int
    user: str | None = None
    stop_signal: int = signal.SIGKILL
    process: subprocess.Popen | None = None

    def start(self):
        self.process = subprocess.Popen(
            self.command,
            user=self.user,
            cwd="/",
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: self.answers() or self.process.poll() is not None)
        assert self.process.poll() is None, f"{self.command[0]} did not start"

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        """As a crash would."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            if self.process:
                self.stop()


class Postgres(Server):
    @property
    def url(self):
        password = quote(POSTGRES_PASSWORD, safe="")
        return f"postgresql://owner:{password}@127.0.0.1:{self.port}/postgres"

    def connect(self, database="postgres"):
        import psycopg

        login = {"user": "owner", "password": POSTGRES_PASSWORD, "dbname": database}
        return psycopg.connect(host="127.0.0.1", port=self.port, autocommit=True, **login)

    def answers(self):
        import psycopg

        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True


class S3(Server):
    def new_bucket(self):
        return Bucket(f"http://127.0.0.1:{self.port}")


class Bucket:
    def __init__(self, endpoint):
        import boto3

        self.name = f"bucket-{uuid.uuid4()}"
        self.settings = {
            "PIPELINE_STORE": f"s3://{self.name}/pages",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": "us-east-1",
        }
        self.client = boto3.Session("test", "test", region_name="us-east-1").client(
            "s3", endpoint_url=endpoint
        )
        self.client.create_bucket(Bucket=self.name)

    def sizes(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return {own["Key"]: own["Size"] for page in pages for own in page.get("Contents", ())}

    def names(self):
        return set(self.sizes())


@contextmanager
def postgres_server(*settings):
    pytest.importorskip("psycopg", reason="the PostgreSQL driver, psycopg, is not installed")
    debian = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    if not (initdb := shutil.which("initdb", path=os.pathsep.join([*os.get_exec_path(), *debian]))):
        pytest.skip("the PostgreSQL server is not installed")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        Path(folder, "password").write_text(POSTGRES_PASSWORD)
        if user:
            shutil.chown(folder, user)
        options = "-D data -U owner --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N"
        subprocess.run(
            [initdb, *options.split()], user=user, cwd=folder, check=True, capture_output=True
        )
        port = free_port()
        command = [Path(initdb).with_name("postgres"), "-D", f"{folder}/data", "-p", str(port)]
        command += ["-h", "127.0.0.1", "-k", "", *(f"--{setting}" for setting in settings)]
        with Postgres(command, port, user, signal.SIGQUIT).running() as server:
            yield server


@contextmanager
def mongodb_server():
    pytest.importorskip("pymongo", reason="the MongoDB driver, pymongo, is not installed")
    if not (mongod := shutil.which("mongod")):
        pytest.skip("the MongoDB server, mongod, is not installed")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="mongodb-") as folder:
        command = [mongod, "--dbpath", folder, "--bind_ip", "127.0.0.1", "--port", str(port)]
        with Server([*command, "--nounixsocket"], port).running() as server:
            yield server


@contextmanager
def redis_server():
    pytest.importorskip("redis", reason="the Redis driver is not installed")
    if not (redis := shutil.which("redis-server")):
        pytest.skip("the Redis server is not installed")
    port = free_port()
    command = [redis, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with Server(command, port).running() as server:
        yield server


@contextmanager
def s3_server():
    pytest.importorskip("boto3", reason="the S3 driver, boto3, is not installed")
    moto = Path(sys.executable).with_name("moto_server")
    if not moto.exists():
        pytest.skip("the S3 server, moto, is not installed")
    port = free_port()
    with S3([moto, "-H", "127.0.0.1", "-p", str(port)], port).running() as server:
        yield server
