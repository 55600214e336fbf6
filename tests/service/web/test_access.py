"""Every route refuses a missing, revoked or weaker token."""

import re

import pytest

from modelblame_service.web.app import describe_api

ROLES = ["reporter", "reviewer", "admin"]
OPEN = {"GET /healthz", "GET /readyz"}
REPORTERS = {
    *("POST /v1/bugs", "POST /v1/predictions", "POST /v1/hooks/alertmanager"),
    *("GET /v1/models", "GET /v1/models/x", "GET /metrics"),
}
ADMINS = (
    r"PUT .*|DELETE (?!.*/(reviews|repairs)/).*|POST /v1/models(/x/(refit|cancel|holdout/restore))?"
    r"|.*/(file|training-data|corrections|learned-edits|mlflow)"
    r"|\w+ /v1/(tokens|callbacks|holdouts).*"
)
ROUTES = sorted(
    f"{method} {re.sub('<[^>]+>', 'x', rule.rule)}"
    for rule in describe_api().url_map.iter_rules()
    for method in rule.methods - {"HEAD", "OPTIONS"}
)


def role_needed(route):
    """Stated here, apart from the routes' own declarations."""
    if route in REPORTERS:
        return "reporter"
    return "admin" if re.fullmatch(ADMINS, route) else "reviewer"


@pytest.fixture(scope="module")
def tokens(service):
    made = {role: service.client.create_token(f"walk-{role}", role).token for role in ROLES}
    made["revoked"] = service.client.create_token("walk-revoked", "admin").token
    service.client.revoke_token("walk-revoked")
    return made


@pytest.mark.parametrize("route", sorted(set(ROUTES) - OPEN))
def test_a_route_admits_only_its_role_and_those_above(service, tokens, route):
    def status(header):
        return service.http.request(*route.split(), headers={"Authorization": header}).status_code

    for header in ("", "Bearer", "Bearer wrong", f"Basic {tokens['admin']}"):
        assert status(header) == 401
    assert status(f"Bearer {tokens['revoked']}") == 401
    for rank, role in enumerate(ROLES):
        answer = status(f"Bearer {tokens[role]}")
        assert (answer == 403) == (rank < ROLES.index(role_needed(route))), role
        assert answer not in (401, 500)


def test_no_token_is_stored_or_logged(service, tokens):
    files = [service.process.log, *service.folder.glob("modelblame.db*")]
    assert not [file for file in files for t in tokens.values() if t.encode() in file.read_bytes()]


def test_no_name_becomes_a_path(service, shared_model):
    assert not list(service.folder.rglob("*tickets*"))
    for path in ("models/..%2F..%2Fmodelblame.db/file", "fixes/..%2Fmodels", "tokens/%2E%2E"):
        assert service.http.get(f"/v1/{path}").status_code in (404, 405)
