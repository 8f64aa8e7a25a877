import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pipeline_assets_tests.support import servers
from pipeline_assets_tests.support.folder import Folder
from pipeline_assets_tests.support.site import Site
from pipeline_assets_tests.support.store import Days

# No test may reach the servers or the accounts of whoever runs it.
for name in [name for name in os.environ if name.startswith(("AWS_", "DAGSTER_", "PIPELINE_"))]:
    del os.environ[name]
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.devnull}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and parallel workers must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data(checkout):
    folder = checkout.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the saved real pages are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def s3_server():
    with servers.s3_server() as server:
        yield server


@pytest.fixture(autouse=True)
def own_host_budgets(tmp_path, monkeypatch):
    """Ports are used again, and a pause that one test's site asked for must not meet the next."""
    monkeypatch.setenv("PIPELINE_HOSTS_DIR", str(tmp_path / "hosts"))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def new_site():
    sites = []

    def opened(host="127.0.0.1"):
        sites.append(Site(host))
        return sites[-1]

    yield opened
    for own in sites:
        own.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def days(folder, site):
    return Days(folder, site)
