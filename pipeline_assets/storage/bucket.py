"""A prefix on S3-compatible storage."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from posixpath import join
from typing import BinaryIO, NamedTuple

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectionError, HTTPClientError

from pipeline_assets.project.errors import PipelineError, TransientError

_PATIENCE = Config(connect_timeout=10, retries={"mode": "standard"})
_MOST_DELETIONS = 1000


class Listed(NamedTuple):
    size: int
    etag: str


class Bucket:
    def __init__(self, url: str, environment: Mapping[str, str], shown_as: str) -> None:
        self._shown_as = shown_as
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = join(prefix, "")
        # boto3 reads these from the process by itself, but knows nothing of `.env`.
        setting = environment.get
        with self._explained():
            session = boto3.Session(
                aws_access_key_id=setting("AWS_ACCESS_KEY_ID"),
                aws_secret_access_key=setting("AWS_SECRET_ACCESS_KEY"),
                aws_session_token=setting("AWS_SESSION_TOKEN"),
                region_name=setting("AWS_REGION") or setting("AWS_DEFAULT_REGION"),
                profile_name=setting("AWS_PROFILE"),
            )
            endpoint = setting("AWS_ENDPOINT_URL_S3") or setting("AWS_ENDPOINT_URL")
            self._client = session.client("s3", endpoint_url=endpoint, config=_PATIENCE)

    def files(self, folder: str = "") -> dict[str, Listed]:
        """At any depth, by their whole names."""
        listing = self._client.get_paginator("list_objects_v2")
        with self._explained():
            return {
                found["Key"].removeprefix(self._prefix): Listed(found["Size"], found["ETag"])
                for page in listing.paginate(Bucket=self._bucket, Prefix=self._folder(folder))
                for found in page.get("Contents", ())
                # A console makes a folder as an empty object whose key ends in a slash.
                if not found["Key"].endswith("/")
            }

    def folders(self, folder: str) -> list[str]:
        listing, prefix = self._client.get_paginator("list_objects_v2"), self._folder(folder)
        with self._explained():
            return [
                found["Prefix"].removeprefix(prefix).removesuffix("/")
                for page in listing.paginate(Bucket=self._bucket, Prefix=prefix, Delimiter="/")
                for found in page.get("CommonPrefixes", ())
            ]

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError."""
        with self._explained():
            try:
                found = self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)
            except self._client.exceptions.NoSuchKey:
                raise FileNotFoundError(0, "it is not there", join(self._shown_as, name)) from None
            return found["Body"].read()

    def write(self, name: str, content: bytes | BinaryIO) -> None:
        """In one part, so that its ETag is as a rule its MD5."""
        with self._explained():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=content)

    def delete(self, names: Iterable[str]) -> None:
        keys = [self._prefix + name for name in names]
        for first in range(0, len(keys), _MOST_DELETIONS):
            with self._explained():
                outcome = self._client.delete_objects(
                    Bucket=self._bucket,
                    Delete={"Objects": [{"Key": k} for k in keys[first : first + _MOST_DELETIONS]]},
                )
                if refused := outcome.get("Errors"):
                    raise PipelineError(self._refusal(refused[0]["Code"]))

    def _folder(self, name: str) -> str:
        return self._prefix + join(name, "")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            # By its code alone, since some messages quote the access key.
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            kind = TransientError if status >= 500 else PipelineError
            raise kind(self._refusal(error.response["Error"]["Code"])) from None
        except (ConnectionError, HTTPClientError):
            raise TransientError(
                f"{self._shown_as} cannot be reached. Check the server and AWS_ENDPOINT_URL, "
                "and run again. Nothing was lost."
            ) from None
        except (BotoCoreError, ValueError) as error:
            raise PipelineError(self._refusal(type(error).__name__)) from None

    def _refusal(self, reason: str) -> str:
        return (
            f"{self._shown_as} cannot be used: {reason}. Check that the bucket exists, and the "
            "AWS_ settings in .env or the environment."
        )
