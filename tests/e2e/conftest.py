"""Fixtures that every end-to-end test may use."""

import pytest
from support import parquet
from support.image_shop import Shop
from support.registry import Registry
from support.smith import Smith
from support.user_fixtures import any_user, public_build, smith  # noqa: F401


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with Registry(folder / "storage") as registry:
        yield Shop(folder / "layout", registry)


@pytest.fixture(scope="session")
def installed_parquet_reader(tmp_path_factory):
    return parquet.install_reader(Smith(tmp_path_factory.mktemp("parquet")))


@pytest.fixture
def parquet_reader(smith, installed_parquet_reader):  # noqa: F811
    """Gives `smith`'s cache the Parquet reader, which is installed once for all tests."""
    parquet.reader_folder(smith).parent.mkdir(parents=True, exist_ok=True)
    parquet.reader_folder(smith).symlink_to(installed_parquet_reader)
