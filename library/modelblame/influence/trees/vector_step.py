"""The inner loop of the walk back through the trees, in LLVM's vector instructions.

numba does not vectorise a loop that looks values up by leaf. This one takes 16 rows at a time on
any processor. With AVX-512, a small tree's values fit in registers, and a look-up is a permutation.

numba's cache watches only `kernels.py`, so touch that file after changing this one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

#: A table's length must be a multiple of this.
PADDING = 64
_ROWS, _PERMUTED_LENGTHS = 16, (64, 128)
# One permutation picks from two registers.
_PERMUTATION, _PICKED_FROM = "llvm.x86.avx512.vpermi2var.ps.512", 2 * _ROWS
_FLOAT, _INDEX, _SIZE = ir.FloatType(), ir.IntType(32), ir.IntType(64)


def _undo_tree(
    typing: Any,
    table: Any,
    leaves: Any,
    weights: Any,
    odds: Any,
    adjoints: Any,
    by_gradient: Any,
    low: Any,
    high: Any,
) -> Any:
    """Take one tree out of the rows from `low` to `high`. All arrays are contiguous.

    `table` is (3, nodes): the loss's derivatives by G and by H, and `exp(-value)`. It and the rows'
    state are float32. One weight stands for all rows'. Empty `odds` mean squared error.
    """
    arrays = table, leaves, weights, odds, adjoints, by_gradient
    return types.void(*arrays, types.int64, types.int64), _generate


undo_tree = intrinsic(_undo_tree)


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    arrays = [
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:-2], arguments, strict=False)
    ]
    leaf = context.get_data_type(signature.args[1].dtype)
    wide, single = (_Step(builder, rows, leaf, *arrays) for rows in (_ROWS, 1))
    low, high = arguments[-2:]
    middle = builder.sub(high, builder.urem(builder.sub(high, low), _SIZE(_ROWS)))
    permutes = "+avx512f" in context.codegen().magic_tuple()[2].split(",")
    lengths = _PERMUTED_LENGTHS if permutes else ()
    for length in lengths:
        with builder.if_then(builder.icmp_signed("==", wide.length, _SIZE(length))):
            wide.loop(low, middle, wide.permuting(length))
    with builder.if_then(builder.icmp_signed(">", wide.length, _SIZE(max(lengths, default=0)))):
        wide.loop(low, middle, wide.loading)
    single.loop(middle, high, single.loading)
    return context.get_dummy_value()


class _Step:
    """Writes the loop for so many rows at a time."""

    def __init__(self, builder: Any, rows: int, leaf: Any, table: Any, *arrays: Any) -> None:
        self.builder, self.rows, self.leaf = builder, rows, leaf
        self.leaves, self.weights, self.odds, self.adjoints, self.by_gradient = arrays
        self.floats, self.indices = ir.VectorType(_FLOAT, rows), ir.VectorType(_INDEX, rows)
        self.length = builder.extract_value(table.shape, 1)
        self.columns = [
            builder.gep(table.data, [builder.mul(self.length, _SIZE(column))])
            for column in range(3)
        ]

    def loop(self, low: Any, high: Any, look_up: Callable[[Any, Any], Any]) -> None:
        b, one = self.builder, self.floats([1.0] * self.rows)
        logistic = b.icmp_signed(">", self.odds.nitems, _SIZE(0))
        weighted = b.icmp_signed(">", self.weights.nitems, _SIZE(1))
        same = cgutils.alloca_once_value(b, self._filled([b.load(self.weights.data)] * self.rows))
        with cgutils.for_range_slice(b, low, high, _SIZE(self.rows)) as (row, _):
            by_g = look_up(self.columns[0], row)
            own = self._address(self.weights.data, row)
            weights = b.load(b.select(weighted, own, same), align=4)
            self._add(self.by_gradient, row, by_g)
            with b.if_else(logistic) as (by_log_loss, by_squared_error):
                with by_log_loss:
                    by_h, undo = (look_up(column, row) for column in self.columns[1:])
                    odds = b.fmul(self._load(self.odds.data, row), undo)
                    b.store(odds, self._address(self.odds.data, row), align=4)
                    # With q = 1 / (1 + odds), the adjoint gains w q (1 - q) (by_g + by_h (2q - 1)).
                    q = b.fdiv(one, b.fadd(one, odds))
                    curvature = b.fmul(weights, b.fmul(q, b.fsub(one, q)))
                    slope = b.fadd(by_g, b.fmul(by_h, b.fsub(b.fadd(q, q), one)))
                    self._add(self.adjoints, row, b.fmul(curvature, slope))
                with by_squared_error:
                    self._add(self.adjoints, row, b.fmul(weights, by_g))

    def loading(self, column: Any, row: Any) -> Any:
        """The column's entries for these rows' leaves, one load at a time."""
        b, first = self.builder, self.builder.gep(self.leaves.data, [row])
        leaves = (b.load(b.gep(first, [_SIZE(place)])) for place in range(self.rows))
        return self._filled([b.load(b.gep(column, [b.zext(leaf, _SIZE)])) for leaf in leaves])

    def permuting(self, length: int) -> Callable[[Any, Any], Any]:
        """As `loading`, for columns of this length."""
        b, kind = (
            self.builder,
            ir.FunctionType(self.floats, [self.floats, self.indices, self.floats]),
        )
        permute = cgutils.get_or_insert_function(b.module, kind, _PERMUTATION)

        def look_up(column: Any, row: Any) -> Any:
            leaves = b.zext(self._load(self.leaves.data, row, self.leaf), self.indices)
            found = self.floats(None)
            for start in range(0, length, _PICKED_FROM):
                first, second = (self._load(column, _SIZE(at)) for at in (start, start + _ROWS))
                reached = b.icmp_unsigned(">=", leaves, self.indices([start] * self.rows))
                found = b.select(reached, b.call(permute, [first, leaves, second]), found)
            return found

        return look_up

    def _address(self, data: Any, place: Any, kind: Any = _FLOAT) -> Any:
        vector = ir.VectorType(kind, self.rows)
        return self.builder.bitcast(self.builder.gep(data, [place]), vector.as_pointer())

    def _load(self, data: Any, place: Any, kind: Any = _FLOAT) -> Any:
        return self.builder.load(self._address(data, place, kind), align=1)

    def _add(self, array: Any, row: Any, values: Any) -> None:
        total = self.builder.fadd(self._load(array.data, row), values)
        self.builder.store(total, self._address(array.data, row), align=4)

    def _filled(self, values: list[Any]) -> Any:
        vector = self.floats(None)
        for place, value in enumerate(values):
            vector = self.builder.insert_element(vector, value, _INDEX(place))
        return vector
