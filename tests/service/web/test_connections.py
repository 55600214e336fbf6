"""Slow and half-sent requests take nothing from the others."""

import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from tests.support.servers import TOKEN
from tests.support.tickets import ticket_bugs

ADMIN = f"Authorization: Bearer {TOKEN}\r\n"
UPLOAD = "POST /v1/models HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=x\r\n"
FORM = "POST /sign-in HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\n"
JSON = "POST /v1/fixes HTTP/1.1\r\nContent-Type: application/json\r\n"


def begin(service, text):
    connection = socket.create_connection(("127.0.0.1", urlsplit(service.url).port), 60)
    connection.sendall(text.encode())
    return connection


@pytest.mark.parametrize(
    "half",
    [
        "GET /healthz HTTP/1.1\r\nHo",
        f"{FORM}Content-Length: 100\r\n\r\ntoken=",
        f"{UPLOAD}{ADMIN}Content-Length: {10**9}\r\n\r\n--x\r\n",
        f"{UPLOAD}Content-Length: {10**12}\r\n\r\n",
        "not HTTP\r\n\r\n",
    ],
    ids=["headers", "sign-in", "upload", "refused-and-silent", "malformed-and-silent"],
)
def test_the_service_answers_beside_200_half_sent_requests(service, shared_model, half):
    with ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(begin(service, half))
        for _ in range(10):
            assert service.http.get(
                "/healthz", headers={"Connection": "close"}, timeout=30
            ).is_success
        assert service.fix(shared_model, ticket_bugs())["ranking"]


@pytest.mark.parametrize(
    ("head", "size", "status"),
    [
        (UPLOAD, 10**9, 401),
        (f"{UPLOAD}Authorization: Bearer guessed\r\nExpect: 100-continue\r\n", 10**9, 401),
        (UPLOAD + ADMIN, 10**12, 413),
        (JSON + ADMIN, 10**9, 413),
        (FORM, 10**9, 413),
    ],
)
def test_a_body_past_its_senders_limit_is_refused_before_it_is_sent(service, head, size, status):
    with begin(service, f"{head}Content-Length: {size}\r\n\r\n") as connection:
        answer = connection.makefile("rb").read().removeprefix(b"HTTP/1.1 100 Continue\r\n\r\n")
    assert answer.startswith(f"HTTP/1.1 {status}".encode())
    assert b"Connection: close" in answer


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_on_past_the_limit_gets_its_refusal(service, chunked):
    for _ in range(5):
        body = iter([b" " * 2**20] * 48) if chunked else b" " * 48 * 2**20
        headers = {"Content-Type": "application/json"}
        answer = service.http.post("/v1/fixes", content=body, headers=headers, timeout=20)
        assert answer.status_code == 413


def test_a_body_that_is_cut_short_is_not_acted_on(service):
    head = JSON.replace("fixes", "tokens") + ADMIN + "Content-Length: 100\r\n\r\n"
    with begin(service, head + '{"name": "cut-short", "role": "reporter"}') as connection:
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 400")
    assert "cut-short" not in service.http.get("/v1/tokens").text


def test_a_long_key_over_a_long_list_is_checked_and_its_fault_is_placed(service):
    """Spelling out each item's place would copy a terabyte."""
    body = '{"%s": [%s{"a": NaN}]}' % ("k" * 4_000_000, "0," * 250_000)  # noqa: UP031
    answer = service.http.post(
        "/v1/fixes", content=body, headers={"Content-Type": "application/json"}, timeout=60
    )
    assert answer.json()["field"].endswith("k[250000].a")
