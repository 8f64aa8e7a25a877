import pytest

from pipeline_assets_tests.delivery import places
from pipeline_assets_tests.delivery.shopkeeper import Shopkeeper
from pipeline_assets_tests.support import servers


@pytest.fixture(scope="package")
def postgres_server():
    with servers.postgres_server("fsync=off") as server:
        yield server


@pytest.fixture(scope="package")
def mongodb_server():
    with servers.mongodb_server() as server:
        yield server


@pytest.fixture
def postgresql(postgres_server):
    return places.PostgresPlace(postgres_server)


@pytest.fixture
def mongodb(mongodb_server):
    from pymongo import MongoClient

    with MongoClient("127.0.0.1", mongodb_server.port) as client:
        yield places.MongoPlace(mongodb_server, client)


@pytest.fixture
def sqlite(folder):
    return places.SqlitePlace(folder.root)


@pytest.fixture
def exports(folder):
    return places.FolderPlace(folder.root)


@pytest.fixture
def s3(s3_server):
    return places.S3Place(s3_server)


@pytest.fixture(params=["postgresql", "mongodb", "sqlite", "exports", "s3"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shop(folder, place):
    return Shopkeeper(folder, place)
