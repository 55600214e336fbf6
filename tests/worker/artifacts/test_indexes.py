"""The index in parts, as the workers store it."""

import os

import pytest

from modelblame.index.parts import FORMATS
from tests.support.tickets import ticket_bugs, ticket_model, tickets


@pytest.mark.parametrize("part", sorted(FORMATS.keys() - {"embeddings", "tokens"}))
@pytest.mark.slow_except("index", "derivative")
def test_a_stale_part_is_built_again_and_gives_the_same_result(service, name, part):
    before = set(service.folder.glob("artifacts/*"))
    service.register(ticket_model(), tickets(), name=name)
    [folder] = set(service.folder.glob("artifacts/*")) - before
    expected = service.fix(name, ticket_bugs(), verify="refit", controls=0)
    [stale] = folder.glob(f"{part}-*.npy")
    others = {path: path.stat().st_ino for path in folder.glob("*.npy") if path != stale}
    stale.rename(folder / f"{part}-0.npy")
    assert service.fix(name, ticket_bugs(), verify="refit", controls=0) == expected
    assert list(folder.glob(f"{part}-*.npy")) == [stale]
    assert part == "index" or others == {path: path.stat().st_ino for path in others}


def test_a_part_that_is_cut_short_is_built_again(service, name):
    before = set(service.folder.glob("artifacts/*"))
    service.register(ticket_model(), tickets(), name=name)
    [folder] = set(service.folder.glob("artifacts/*")) - before
    expected = service.fix(name, ticket_bugs())
    for part, share in (("index", 0.5), ("derivative", 0.9), ("index", 0)):
        [file] = folder.glob(f"{part}-*.npy")
        os.truncate(file, int(share * file.stat().st_size))
        assert service.fix(name, ticket_bugs()) == expected
