"""What every run imports and prepares. The process that runs are forked from does it once.

Polars is left out: it starts threads on import, which a fork would lose.
"""

import gc
from importlib import import_module

from pipeline_assets.defs.compat import sqlite
from pipeline_assets.sources.spec import Spec
from pipeline_assets.warehouse.sql_templates import compile_templates

_MODULES = (
    "dagster._grpc.impl",
    "pandera.strategies.base_strategies",
    "pipeline_assets.crawl.session",
    "pipeline_assets.defs.code_location",
    "upath.core",
)

gc.set_threshold(100_000, 50, 100)
for _name in _MODULES:
    import_module(_name)
sqlite.reuse_set_up()
sqlite.migrations()
Spec.model_rebuild()
compile_templates()
gc.freeze()
