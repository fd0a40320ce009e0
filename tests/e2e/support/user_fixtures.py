"""The fixtures that run `smith`. They need only pytest, so the guests of scripts/test-machines can load them."""

import pytest

from support import hosts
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
