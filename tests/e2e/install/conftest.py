import pytest
from support.package_index import PYTHON_PROJECT, PackageIndex
from support.repos import commit_all, put


@pytest.fixture
def index():
    with PackageIndex() as served:
        yield served


@pytest.fixture
def door(tmp_path):
    """A Python project whose test needs the package `greet`."""
    return commit_all(put(tmp_path / "repo", PYTHON_PROJECT))
