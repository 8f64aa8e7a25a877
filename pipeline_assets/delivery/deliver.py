"""Runs one delivery to one target, with credentials redacted from its result and errors."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.delivery.credential_filter import redact
from pipeline_assets.delivery.results import Delivered, Refusal
from pipeline_assets.delivery.targets import Target
from pipeline_assets.project.errors import PipelineError, TransientError, UsageError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.locks import locked, try_lock

# The module to import, our extra that brings it, and its own package.
_DRIVERS = {
    "postgresql": ("psycopg", "postgres", "psycopg[binary]"),
    "mongodb": ("pymongo", "mongodb", "pymongo"),
    "s3": ("boto3", "s3", "boto3"),
}
_FILE_KINDS = ("folder", "s3")


def loads_version(target: Target) -> str | None:
    """Changes with each load or rebuild, and with the target. None until a day is loaded."""
    ledger = Ledger.of(target.source)
    receipts = map(ledger.receipt_path, day_folders(ledger.folder))
    loads = [(path.parent.name, path.stat().st_mtime_ns) for path in receipts if path.exists()]
    return digest_of(target.shown, loads) if loads else None


def is_being_delivered(target: Target) -> bool:
    if not target.lock.exists():
        return False
    if (descriptor := try_lock(target.lock)) is not None:
        os.close(descriptor)
    return descriptor is None


def deliver(target: Target, on_wait: Callable[[str], None]) -> Delivered:
    environment = target.source.project.environment()
    redacted = partial(redact, written_url=target.written, environment=environment)
    failed = f"{target.source.name} was not delivered to {target.shown}."
    with locked(target.lock, lambda holder: on_wait(f"Process {holder} is delivering. Waiting.")):
        try:
            delivered = _send(target, on_wait)
            refusals = (Refusal(r.key, redacted(r.reason)) for r in delivered.refusals)
            return replace(delivered, refusals=tuple(refusals))
        except PipelineError as error:
            failure = type(error)(f"{failed} {error}")
        # Whatever a driver raises may quote the URL.
        except Exception as error:
            failure = TransientError(
                f"{failed} {type(error).__name__}: {redacted(str(error))}\n"
                "Check the address, the credentials and that the target is up. "
                "The warehouse has the rows, and the next delivery catches up."
            )
        finally:
            shutil.rmtree(target.scratch, ignore_errors=True)
    # Raised out here, since Dagster stores an error's context even after `from None`.
    raise failure


def _send(target: Target, on_wait: Callable[[str], None]) -> Delivered:
    # Imported late: the UI's code server needs no Polars.
    from pipeline_assets.delivery.parquet_files import sync_files
    from pipeline_assets.delivery.table_sync import sync_table

    kind, url = target.address()
    if kind in _DRIVERS:
        _require_driver(*_DRIVERS[kind])
    module = import_module(f"{__package__}.{kind}")
    if kind in _FILE_KINDS:
        return sync_files(target, module.open_store(target, url), on_wait)
    return sync_table(target, module.open_table(target, url), on_wait)


def _require_driver(module: str, extra: str, package: str) -> None:
    if find_spec(module) is None:
        raise UsageError(
            f'Its driver is missing. Run: pip install "{package}" '
            f'(or, in a clone of the project: pip install ".[{extra}]")'
        )
