"""A model's settings as plain values, which are equal for two equal configurations."""

import inspect
import math
import zlib
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from modelblame.adapters import adapter_of, library_of
from modelblame.adapters.networks import Network
from modelblame.adapters.protocols import RecordsSettings
from modelblame.arrays import Estimator
from modelblame.model.embedding import Remembered
from modelblame.model.function import Function
from modelblame.model.native import NativeBooster

# These change how training runs or reports, and not what it learns.
_IDLE = {
    *("n_jobs", "nthread", "num_threads", "thread_count", "pre_dispatch", "memory", "copy"),
    *("copy_X", "verbose", "verbosity", "silent", "logging_level", "train_dir"),
    *("allow_writing_files", "force_col_wise", "force_row_wise"),
}
_DEEPEST, _LONGEST_LIST = 12, 50
_ROOT = "estimator"


def changed_settings(old: Estimator, new: Estimator) -> dict[str, tuple[Any, Any]]:
    """By dotted path. Where a part is of another kind, only its kind is given."""
    before, after = (dict(_flattened(own, _ROOT, 0)) for own in (old, new))
    changed: dict[str, tuple[Any, Any]] = {}
    for path in sorted(before | after):
        pair = before.get(path), after.get(path)
        inside = any(path.startswith(f"{other}.") for other in changed)
        if pair[0] != pair[1] and ... not in pair and not inside:
            changed[path] = pair
    return changed


def _flattened(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    value = value.step if isinstance(value, Remembered) else value
    parts = _parts(value) if depth < _DEEPEST else None
    if parts is None:
        yield path, _plain(value, depth)
        return
    if not isinstance(value, Mapping | list):
        yield path, _kind(value)
    elif isinstance(value, list):
        yield f"{path} (order)", [step[0] for step in value]
        path = path.rpartition(".")[0]  # As in `set_params`, a step goes by its own name.
    for name, part in parts.items():
        if name not in _IDLE:
            yield from _flattened(part, f"{path}.{name}", depth + 1)


def _parts(value: Any) -> Mapping[Any, Any] | None:
    """What a value is made of, by name. None for one that is compared whole."""
    if isinstance(value, NativeBooster):
        adapter = adapter_of(value)
        return adapter.native_settings(value) if isinstance(adapter, RecordsSettings) else {}
    if isinstance(value, Function):
        return {}  # Whatever it was trained with is hidden inside it.
    if isinstance(value, Network):
        steps = {f"step {n}": step for n, step in enumerate(value.submodel.steps[:-1])}
        return steps | value.encoder.settings()
    if hasattr(value, "get_params") and not isinstance(value, type):
        return dict(value.get_params(deep=False))
    if isinstance(value, list) and value and all(map(_is_step, value)):
        columns = {f"{step[0]} (columns)": step[2] for step in value if step[2:]}
        return {step[0]: step[1] for step in value} | columns
    return value if isinstance(value, Mapping) and len(value) <= 3 * _LONGEST_LIST else None


def _is_step(item: Any) -> bool:
    named = isinstance(item, tuple) and len(item) > 1 and isinstance(item[0], str)
    return named and (hasattr(item[1], "fit") or str(item[1]) in ("drop", "passthrough"))


def _kind(value: Any) -> str:
    if isinstance(value, Network):
        return value.encoder.name
    native = isinstance(value, NativeBooster)
    return f"{library_of(value)} Booster" if native else type(value).__name__


def _plain(value: Any, depth: int) -> Any:
    """A value for JSON. An object is its class and public attributes, and never its address."""
    if isinstance(value, np.ndarray | np.generic) or hasattr(value, "to_list"):
        value = np.asarray(value).tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or value is ... or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, type) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return getattr(value, "__name__", _kind(value))
    if depth >= _DEEPEST:
        return _kind(value)
    inner = partial(_plain, depth=depth + 2)
    if isinstance(value, partial):
        return inner([value.func, *value.args, value.keywords])
    if isinstance(value, Mapping):
        return _short(sorted(([inner(k), inner(v)] for k, v in value.items()), key=repr))
    if isinstance(value, set | frozenset):
        return _short(sorted(map(inner, value), key=repr))
    if isinstance(value, list | tuple | range):
        return _short([*map(inner, value)])
    if isinstance(value, slice | np.dtype):
        return str(value)
    own = sorted(getattr(value, "__dict__", {}).items())
    shown = (f"{k}={inner(v)!r}" for k, v in own if "_" not in (k[0], k[-1]) and k not in _IDLE)
    return f"{_kind(value)}({', '.join(shown)})"


def _short(values: list[Any]) -> Any:
    if len(values) <= _LONGEST_LIST:
        return values
    return f"{len(values):,} values (checksum {zlib.crc32(repr(values).encode()):08x})"
