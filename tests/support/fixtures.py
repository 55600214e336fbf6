"""Fixtures for the tests that run the real service."""

import itertools

import pytest

from tests.support.servers import Service
from tests.support.tickets import ticket_model, tickets

_numbers = itertools.count()


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One real `modelblame serve`, shared by the tests that do it no harm."""
    with Service(tmp_path_factory.mktemp("service") / "data") as running:
        assert running.children("redis") or running.children("valkey"), "Redis is not on PATH"
        yield running


@pytest.fixture
def name():
    return f"model-{next(_numbers)}"


def register_tickets(api, name, **fields):
    holdout = tickets(200, seed=2)
    return api.register(
        ticket_model(), tickets(), name=name, id_column="ticket", holdout=holdout, **fields
    )


@pytest.fixture(scope="session")
def shared_model(service):
    """For tests that store no bugs and no reviews."""
    return register_tickets(service, "tickets")


@pytest.fixture
def model_id(service, name):
    return register_tickets(service, name)
