"""Fixtures for the tests of work on a repository."""

import pytest

from support.hosts import NO_USER_NAMESPACES
from support.repos import CALC, commit_all, put
from support.smith import Smith


class Tiered(Smith):
    def __init__(self, folder, prefix):
        super().__init__(folder)
        self.prefix = prefix

    def start(self, *args, **options):
        return super().start(*args, **{"prefix": self.prefix} | options)


@pytest.fixture(params=[(), NO_USER_NAMESPACES], ids=["namespaces", "landlock"])
def tier_prefix(request):
    return request.param


@pytest.fixture
def tiered(smith, tier_prefix):
    """`smith`, once as it is and once where the kernel refuses user namespaces."""
    return Tiered(smith.folder, tier_prefix)


@pytest.fixture
def repo(tmp_path):
    """A committed project with one bug, which `CHECK` shows and `FIX` mends."""
    return commit_all(put(tmp_path / "repo", CALC))
