"""Our side of deliveries.py: delivers a project's shop, and prints the seconds that it took."""

import sys
import time
from importlib import import_module
from pathlib import Path

from pipeline_assets.delivery.deliver import deliver
from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source

import_module("psycopg")
[target] = targets_of(load_source(Project(Path(sys.argv[1])), "shop"))
began = time.perf_counter()
deliver(target, print)
print(time.perf_counter() - began)
