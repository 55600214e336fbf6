"""Saving a part moves its arrays out of their scratch files, and they keep their values."""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from modelblame import scratch_maps
from modelblame.pieces import allocate, compact, spilled, workspace
from modelblame_worker.artifacts import mapped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the arrays are copied")


def scratch_bytes(folder):
    sizes = {}
    for path in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            if str(path.readlink()).startswith(str(folder)) and not path.stat().st_nlink:
                sizes[path.stat().st_ino] = 512 * path.stat().st_blocks
    return sum(sizes.values())


def test_arrays_never_lie_on_disk_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch_maps, "_STEP", 2**16)
    numbers = np.random.default_rng(0).normal(size=300_001)
    texts = pd.Series(numbers[:50_000].astype(str), dtype="string[pyarrow]")
    with workspace(tmp_path, batch_cells=1000):
        (whole := allocate(numbers.shape))[:] = numbers
        _, second, words = spilled([numbers[:11], numbers, texts])
    second[100_000] = 7.0  # The change is in memory alone, and must move too.
    part = {"whole": whole, "overlapping": whole[1001:-5], "second": second, "words": words}
    expected = {name: np.array(item) for name, item in part.items()}
    before = scratch_bytes(tmp_path)
    for name in ("first.npy", "again.npy"):
        mapped.dump(part, tmp_path / name)
        assert scratch_bytes(tmp_path) < before / 20
        for each in (part, mapped.load(tmp_path / name)):
            np.testing.assert_equal({name: np.array(item) for name, item in each.items()}, expected)
    whole[:] = 0
    np.testing.assert_array_equal(mapped.load(tmp_path / "again.npy")["whole"], numbers)


def test_a_users_own_mapped_file_is_left_alone(tmp_path):
    np.save(tmp_path / "own.npy", numbers := np.arange(100_000.0))
    mapped.dump(np.asarray(np.load(tmp_path / "own.npy", mmap_mode="r+")), tmp_path / "part.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "own.npy"), numbers)
    np.testing.assert_array_equal(mapped.load(tmp_path / "part.npy"), numbers)


def test_a_scratch_file_goes_with_its_array(tmp_path):
    with workspace(tmp_path, batch_cells=1000):
        numbers = allocate((100_000,))
    assert scratch_bytes(tmp_path) >= numbers.nbytes
    del numbers
    assert not scratch_bytes(tmp_path)


def test_equal_weights_take_no_room(tmp_path):
    mapped.dump(compact(np.full(100_000, 2.5)), path := tmp_path / "part.npy")
    assert path.stat().st_size < 1000
    np.testing.assert_array_equal(mapped.load(path), np.full(100_000, 2.5))
