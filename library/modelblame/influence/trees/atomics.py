"""Atomic operations on an array of int64, by which threads inside one kernel share out its work.

Each is sequentially consistent: what a thread wrote before it, the others see after theirs.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _updating(operation: str) -> Any:
    def update(_: Any, array: Any, place: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, address, arguments[2], "seq_cst")

        return types.int64(array, types.int64, types.int64), generate

    return intrinsic(update)


def _load(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "seq_cst", 8)

    return types.int64(array, types.int64), generate


#: `fetch_add(array, place, value)` adds the value to the entry, and gives the entry as it was.
fetch_add = _updating("add")
#: The same, for raising the entry to the value.
fetch_max = _updating("max")
#: `load(array, place)` reads the entry anew on every call.
load = intrinsic(_load)
