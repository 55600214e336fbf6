"""Do a thing once, however often it is asked for."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from modelblame_service.problems import Conflict
from modelblame_service.store.tables import ReceiptRecord

T = TypeVar("T")


@dataclass(frozen=True)
class Receipt:
    """`key` names the request, and `fingerprint` its content."""

    key: str
    fingerprint: str = ""


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def issued(session: Session, receipt: Receipt) -> Any:
    """What the request gave the first time, or None."""
    kept = _find(session, receipt)
    return kept and kept.outcome["value"]


def once(session: Session, receipt: Receipt | None, act: Callable[[], T]) -> T:
    """Run `act` in this transaction, or return the JSON value that it gave the first time."""
    if receipt is None:
        return act()
    if (kept := _find(session, receipt)) is None:
        name = digest(receipt.key)
        kept = ReceiptRecord(digest=name, fingerprint=receipt.fingerprint, outcome={"value": act()})
        session.add(kept)
    return cast(T, kept.outcome["value"])


def _find(session: Session, receipt: Receipt) -> ReceiptRecord | None:
    kept = session.scalar(select(ReceiptRecord).filter_by(digest=digest(receipt.key)))
    if kept is not None and kept.fingerprint != receipt.fingerprint:
        raise Conflict(
            "This Idempotency-Key was used for a different request. Use a new key.",
            "Idempotency-Key",
        )
    return kept
