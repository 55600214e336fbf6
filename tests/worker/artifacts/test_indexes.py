"""The index in parts, as the workers store it."""

import pytest

from modelblame.index.parts import FORMATS
from tests.support.tickets import ticket_bugs, ticket_model, tickets


@pytest.mark.parametrize("part", sorted(FORMATS.keys() - {"embeddings"}))
def test_a_stale_part_is_built_again_and_gives_the_same_result(service, name, part):
    before = set(service.folder.glob("artifacts/*"))
    service.register(ticket_model(), tickets(), name=name)
    [folder] = set(service.folder.glob("artifacts/*")) - before
    expected = service.fix(name, ticket_bugs(), verify="refit", controls=0)
    [stale] = folder.glob(f"{part}-*.npy")
    others = {path: path.stat().st_ino for path in folder.glob("*.npy") if path != stale}
    stale.rename(folder / f"{part}-0.npy")
    assert service.fix(name, ticket_bugs(), verify="refit", controls=0) == expected
    assert stale.exists()
    assert part == "index" or others == {path: path.stat().st_ino for path in others}
