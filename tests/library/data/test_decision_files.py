import pytest

from modelblame.contract.signature import Signature
from modelblame.data.readers.decision_files import read_decisions
from modelblame.errors import InputError


def test_exported_removals_are_refused_and_not_skipped(tmp_path):
    path = tmp_path / "corrections.csv"
    path.write_text("training_id,label,new_label,action\n1,2.5,3,relabel\n2,1,,remove\n")
    with pytest.raises(InputError, match="remove the row '2'"):
        read_decisions(path, Signature(features=[], classes=None))
