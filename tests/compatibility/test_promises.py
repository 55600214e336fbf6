"""Programs written against a release keep working, and what it stored still opens."""

import json
import shutil
from pathlib import Path

import pytest

from tests.compatibility.surface import surface
from tests.support.servers import Service

HERE = Path(__file__).parent


def test_nothing_public_goes_and_nothing_becomes_public_by_accident():
    promised, current = set((HERE / "surface.txt").read_text().splitlines()), set(surface())
    assert not promised - current, "Outside programs may rely on these."
    assert not current - promised, "If these are meant to be public, add them to surface.txt."


def known_part(answer, recorded):
    """An answer without the fields that later releases have added."""
    if isinstance(answer, dict) and isinstance(recorded, dict):
        return {key: known_part(answer[key], recorded[key]) for key in recorded if key in answer}
    if isinstance(answer, list) and isinstance(recorded, list) and len(answer) == len(recorded):
        return list(map(known_part, answer, recorded))
    return answer


@pytest.mark.parametrize("folder", sorted((HERE / "folders").iterdir()), ids=lambda path: path.name)
def test_a_stored_folder_opens_whole(folder, tmp_path):
    recorded = json.loads((folder / "answers.json").read_text())
    with Service(shutil.copytree(folder / "data", tmp_path / "data"), 1) as service:
        for path, resource in recorded["resources"].items():
            assert known_part(service.get(path), resource) == resource, path
        for path, table in recorded["tables"].items():
            assert service.http.get(path).text == table
        ranking = service.client.fix("stored:1", budget=3).result.ranking
        assert [row.training_id for row in ranking] == recorded["ranking"]
        assert service.client.refit("stored:2").id == "stored:3"
