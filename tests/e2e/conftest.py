"""Fixtures that every end-to-end test may use."""

import pytest
from support.smith import Smith


@pytest.fixture
def smith(tmp_path):
    return Smith(tmp_path)
