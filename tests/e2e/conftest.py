"""Fixtures that every end-to-end test may use."""

import pytest
from support import hosts, parquet
from support.image_shop import Shop
from support.registry import Registry
from support.smith import Smith


@pytest.fixture
def smith(tmp_path):
    return Smith(tmp_path)


@pytest.fixture(scope="session")
def public_build():
    with hosts.public_build() as build:
        yield build


@pytest.fixture(params=hosts.USERS)
def any_user(request, public_build):
    """`smith`, once as root and once as an ordinary user."""
    with hosts.smith_as(request.param, public_build) as smith:
        yield smith


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with Registry(folder / "storage") as registry:
        yield Shop(folder / "layout", registry)


@pytest.fixture(scope="session")
def installed_parquet_reader(tmp_path_factory):
    return parquet.install_reader(Smith(tmp_path_factory.mktemp("parquet")))


@pytest.fixture
def parquet_reader(smith, installed_parquet_reader):
    """Gives `smith`'s cache the Parquet reader, which is installed once for all tests."""
    parquet.reader_folder(smith).parent.mkdir(parents=True, exist_ok=True)
    parquet.reader_folder(smith).symlink_to(installed_parquet_reader)
