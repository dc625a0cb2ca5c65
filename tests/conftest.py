"""Fixtures shared by all test directories."""

import pytest

from support.lsp import Client


@pytest.fixture
def server():
    """Yields an initialized server for one test."""
    with Client() as client:
        yield client


@pytest.fixture(scope="module")
def shared_server():
    """Yields one initialized server per module, for tests that only open documents."""
    with Client() as client:
        yield client
