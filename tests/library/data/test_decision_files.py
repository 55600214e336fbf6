import pytest

from modelblame.contract.signature import Signature
from modelblame.data.files.readers.decision_files import read_decisions
from modelblame.errors import InputError


def test_exported_removals_are_refused_and_not_skipped(tmp_path):
    path = tmp_path / "corrections.csv"
    path.write_text("training_id,label,new_label,action\n1,2.5,3,relabel\n2,1,,remove\n")
    with pytest.raises(InputError, match="remove the row '2'"):
        read_decisions(path, Signature(features=[], classes=None))


def test_long_ids_in_json_are_not_rounded_by_an_undecided_row(tmp_path):
    (path := tmp_path / "reviews").write_text(
        '{"training_id": 1900000000000000001, "label": 2.5}\n{"note": "ask Monday"}\n'
    )
    assert read_decisions(path, Signature([], None)) == {"1900000000000000001": 2.5}


def test_a_label_without_an_id_is_refused(tmp_path):
    (path := tmp_path / "reviews").write_text("training_id,label\n,2.5\n")
    with pytest.raises(InputError, match="with no training_id"):
        read_decisions(path, Signature([], None))
