"""Each kind of target as its owner reads it, without the code under test."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from uuid import uuid4

import polars as pl
import pytest

from pipeline_assets_tests.support.servers import POSTGRES_PASSWORD, S3_KEY, S3_SECRET


def plain(value):
    """The same for equal values, however a target stores them."""
    if isinstance(value, list):
        return [*map(plain, value)]
    if hasattr(value, "to_decimal"):
        value = value.to_decimal()
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0'):0<2}"
    if isinstance(value, date | datetime):
        return str(value).removesuffix(" 00:00:00")
    return value


class Place:
    variables = ""
    is_table = True


class SqlPlace(Place):
    def rows(self):
        with closing(self.connect()) as connection:
            cursor = connection.execute("SELECT * FROM shop")
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def sql(self, statement):
        with closing(self.connect()) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def empty(self):
        self.sql("DELETE FROM shop")

    def drop(self):
        self.sql("DROP TABLE shop")

    def occupy(self):
        self.sql("CREATE TABLE shop AS SELECT 'mine' AS sku")


class PostgresPlace(SqlPlace):
    variables = f"DB_PASSWORD={POSTGRES_PASSWORD}"

    def __init__(self, server):
        self.server, self.database = server, f"db{uuid4().hex}"
        with server.connect() as connection:
            connection.execute(f"CREATE DATABASE {self.database}")
        self.url = f"postgresql://owner:${{DB_PASSWORD}}@127.0.0.1:{server.port}/{self.database}"

    def connect(self):
        return self.server.connect(self.database)


class SqlitePlace(SqlPlace):
    url = "sqlite:///shop.db"

    def __init__(self, root):
        self.path = root / "shop.db"

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)

    def rows(self):
        def read(value):
            is_list = isinstance(value, str) and value.startswith("[")
            return json.loads(value) if is_list else value

        return [{name: read(value) for name, value in row.items()} for row in super().rows()]


class MongoPlace(Place):
    def __init__(self, server, client):
        self.server, database = server, f"db{uuid4().hex}"
        self.url = f"mongodb://127.0.0.1:{server.port}/{database}?serverSelectionTimeoutMS=2000"
        self.collection = client[database]["shop"]

    def rows(self):
        return list(self.collection.find({}, {"_id": False}))

    def empty(self):
        self.collection.delete_many({})

    def drop(self):
        self.collection.drop()

    def occupy(self):
        self.collection.insert_one({"sku": "mine"})


class FilePlace(Place):
    is_table = False

    def rows(self, name="latest/data.parquet"):
        return pl.read_parquet(io.BytesIO(self.files()[name])).to_dicts()

    def occupy(self):
        buffer = io.BytesIO()
        pl.DataFrame({"sku": ["mine"]}).write_parquet(buffer)
        self.put("latest/data.parquet", buffer.getvalue())

    def empty(self):
        self.delete(name for name in self.files() if name.endswith(".parquet"))

    def drop(self):
        self.delete(self.files())


class FolderPlace(FilePlace):
    url = "./exports"

    def __init__(self, root):
        self.path = root / "exports/shop"

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {str(path.relative_to(self.path)): path.read_bytes() for path in paths}

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)

    def delete(self, names):
        for name in names:
            (self.path / name).unlink()

    def drop(self):
        shutil.rmtree(self.path)


class S3Place(FilePlace):
    def __init__(self, server):
        import boto3

        endpoint = f"http://127.0.0.1:{server.port}"
        settings = {
            "AWS_ACCESS_KEY_ID": S3_KEY,
            "AWS_SECRET_ACCESS_KEY": S3_SECRET,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_REGION": "us-east-1",
        }
        self.variables = "\n".join(map("=".join, settings.items()))
        self.bucket = boto3.resource(
            "s3",
            "us-east-1",
            endpoint_url=endpoint,
            aws_access_key_id=S3_KEY,
            aws_secret_access_key=S3_SECRET,
        ).create_bucket(Bucket=uuid4().hex)
        self.url = f"s3://{self.bucket.name}/lake"

    def files(self):
        return {
            found.key.removeprefix("lake/shop/"): found.get()["Body"].read()
            for found in self.bucket.objects.all()
        }

    def put(self, name, content):
        self.bucket.put_object(Key=f"lake/shop/{name}", Body=content)

    def delete(self, names):
        for name in names:
            self.bucket.Object(f"lake/shop/{name}").delete()


def only(*kinds):
    return pytest.mark.parametrize("place", kinds, indirect=True)
