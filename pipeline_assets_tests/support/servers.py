"""Throwaway database servers on loopback. Each skips its tests where it is not installed."""

import json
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
S3_KEY, S3_SECRET = "fake-key", "fake-secret"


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

    def answers(self):
        """SeaweedFS listens before it has anywhere to write."""
        from botocore.exceptions import BotoCoreError, ClientError

        if not super().answers():
            return False
        try:
            bucket = self.new_bucket()
            bucket.client.put_object(Bucket=bucket.name, Key="probe", Body=bytes(10_000))
        except (BotoCoreError, ClientError):
            return False
        return True


class Bucket:
    def __init__(self, endpoint):
        import boto3

        self.name = f"bucket-{uuid.uuid4()}"
        self.settings = {
            "PIPELINE_STORE": f"s3://{self.name}/pages",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": S3_KEY,
            "AWS_SECRET_ACCESS_KEY": S3_SECRET,
            "AWS_REGION": "us-east-1",
        }
        self.client = boto3.Session(S3_KEY, S3_SECRET, region_name="us-east-1").client(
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
    """SeaweedFS, or else moto's stand-in."""
    pytest.importorskip("boto3", reason="the S3 driver, boto3, is not installed")
    port, moto = free_port(), Path(sys.executable).with_name("moto_server")
    with tempfile.TemporaryDirectory(prefix="s3-") as folder:
        if weed := shutil.which("weed"):
            command = [weed, "server", *_seaweed_options(folder, port)]
        elif moto.exists():
            command = [moto, "-H", "127.0.0.1", "-p", str(port)]
        else:
            pytest.skip("no S3 server is installed: neither SeaweedFS nor moto")
        with S3(command, port).running() as server:
            yield server


def _seaweed_options(folder, s3_port):
    owner = {"name": "owner", "actions": ["Admin", "Read", "Write", "List"]}
    owner["credentials"] = [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]
    (users := Path(folder, "users.json")).write_text(json.dumps({"identities": [owner]}))
    parts = ("master", "volume", "filer")
    options = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    options |= {"s3": "true", "s3.config": users}
    options |= {"s3.port": s3_port, "s3.port.grpc": free_port(), "s3.port.iceberg": 0}
    options |= {f"{part}.localSocket": f"{folder}/{part}.sock" for part in ("filer", "s3")}
    options |= {
        "dir": folder,
        "ip": "127.0.0.1",
        "master.peers": "none",
        "master.telemetry": "false",
    }
    # Each bucket takes several volumes.
    options |= {"volume.max": 1000, "master.volumeSizeLimitMB": 256, "volume.minFreeSpace": 0}
    return [f"-{name}={value}" for name, value in options.items()]
