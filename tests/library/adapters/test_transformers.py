"""Folders of `transformers` classifiers in `Debugger`, against that library's own pipelines."""

import base64
import json
import shutil

import pytest

from modelblame import Debugger, InputError, ModelError
from modelblame.adapters.pytorch.encoder import Runner
from tests.support import networks
from tests.support.networks import losses

transformers = pytest.importorskip("transformers")
TABLE, BUGS = networks.texts(300), networks.texts(6, seed=1).assign(label="sport")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("bert")
    return networks.save_text_classifier(root / "tuned", TABLE, base=root / "base")


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "llama"])
def test_texts_get_the_pipeline_s_predictions_and_a_refit_that_can_be_saved(family, tmp_path):
    folder = networks.save_text_classifier(tmp_path / "tuned", TABLE, family, tmp_path / "base")
    debugger = Debugger(folder, TABLE.text, TABLE.label, base_model=tmp_path / "base")
    result = debugger.fix(BUGS.text, BUGS.label, verify="refit", rank_by="gain")
    own = transformers.pipeline("text-classification", str(folder))
    expected = losses(own, BUGS.text, BUGS.label)
    assert [bug.loss for bug in result.bugs] == pytest.approx(expected, abs=1e-3)

    refit = debugger.refit(reviews={c.training_id: c.new_label for c in result.fix.changes})
    refit.save_pretrained(tmp_path / "refit")
    after = Debugger(str(tmp_path / "refit"), TABLE.text, TABLE.label).fix(BUGS.text, BUGS.label)
    assert after.fix.loss_before == pytest.approx(result.verification.loss_after, rel=1e-3)


@pytest.mark.parametrize("family", ["vit", "resnet"])
def test_images_get_the_pipeline_s_predictions(family, tmp_path):
    table, bugs = networks.pictures(120), networks.pictures(4, seed=1).assign(label="red")
    folder = networks.save_image_classifier(tmp_path / "tuned", table, family, tmp_path / "base")
    debugger = Debugger(folder, table[["image"]], table.label, base_model=tmp_path / "base")
    own = transformers.pipeline("image-classification", str(folder))
    expected = losses(own, [base64.b64encode(png).decode() for png in bugs.image], bugs.label)
    result = debugger.fix(bugs[["image"]], bugs.label)
    assert [bug.loss for bug in result.bugs] == pytest.approx(expected, abs=1e-3)


def test_each_network_runs_once_on_each_row(saved, monkeypatch):
    rows, transform = [], Runner.transform
    monkeypatch.setattr(Runner, "transform", lambda s, x: rows.append(len(x)) or transform(s, x))
    debugger = Debugger(saved, TABLE.text, TABLE.label, base_model=saved.parent / "base")
    debugger.fix(BUGS.text, BUGS.label, verify="refit", removals=[0])
    assert sum(rows) == 2 * TABLE.text.nunique() + len(BUGS) + 2  # Two find the last layer.


def test_labels_may_be_its_names_in_any_case_or_its_numbers(saved):
    codes = TABLE.label.map(networks.TOPICS.index)
    rankings = [
        Debugger(saved, TABLE.text, labels).fix(BUGS.text, [label] * 6).ranking
        for labels, label in [
            (TABLE.label, "sport"),
            (TABLE.label.str.upper(), "SPORT"),
            (codes, 0),
        ]
    ]
    assert len({tuple(row.training_id for row in ranking) for ranking in rankings}) == 1


def test_a_text_that_is_too_long_is_cut_and_a_gap_is_named(saved):
    debugger = Debugger(saved, TABLE.text, TABLE.label)
    assert debugger.fix(["money1 " * 999], ["sport"]).bugs[0].prediction == "money"
    with pytest.raises(InputError, match="Row 7"):
        Debugger(saved, TABLE.text.mask(TABLE.index == 7), TABLE.label)
    with pytest.raises(InputError, match="feature_columns"):
        Debugger(saved, TABLE.assign(source="a").drop(columns="label"), TABLE.label)


def test_own_training_may_give_a_folder_or_a_bare_model(saved, tmp_path):
    def as_folder(X, y, weights):
        return networks.save_text_classifier(tmp_path, TABLE.assign(text=X, label=y))

    def bare(*given):
        return transformers.AutoModelForSequenceClassification.from_pretrained(as_folder(*given))

    first, second = (
        Debugger(saved, list(TABLE.text), TABLE.label, retrain=retrain)
        .fix(BUGS.text, BUGS.label, verify="refit", controls=0)
        .verification
        for retrain in (as_folder, bare)
    )
    assert first.retrained == "whole"
    assert first.loss_after == pytest.approx(second.loss_after)


def configured(**settings):
    def spoil(folder):
        file = folder / "config.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    return spoil


def sharded(folder):
    index = {"weight_map": {"classifier.bias": "../elsewhere.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "only from its safe"),
        (sharded, "only from its safetensors"),
        (configured(auto_map={"AutoModel": "mine.Model"}), "code of its own"),
        (configured(attn_implementation="someone/kernel"), "kernel from a hub"),
        (lambda f: (f / "adapter_config.json").write_text("{}"), "merge_and_unload"),
        (configured(architectures=["BertForMaskedLM"]), "sequence or image classifier"),
        (configured(problem_type="multi_label_classification"), "several labels"),
        (configured(num_hidden_layers=2), "would be random"),
        (lambda f: [file.unlink() for file in f.glob("tokenizer*")], "lacks the tokenizer"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "cannot be read"),
        (lambda f: (f / "config.json").unlink(), "config.json"),
    ],
)
def test_a_folder_that_is_not_whole_or_asks_for_more_is_refused(folder, spoil, reason):
    spoil(folder)
    with pytest.raises(ModelError, match=reason):
        Debugger(folder, TABLE.text, TABLE.label)


def test_a_base_of_another_architecture_is_refused(saved, tmp_path):
    other = networks.save_text_classifier(tmp_path, TABLE, "distilbert")
    with pytest.raises(ModelError, match="another architecture"):
        Debugger(saved, TABLE.text, TABLE.label, base_model=other)


def test_versions_differ_in_their_configs_and_not_in_their_weights(saved, tmp_path):
    table = networks.texts(60, seed=3)
    earlier = networks.save_text_classifier(tmp_path, table)
    config = json.loads((path := earlier / "config.json").read_text())
    path.write_text(json.dumps(config | {"hidden_dropout_prob": 0.3}))
    old, new = (Debugger(folder, table.text, table.label) for folder in (earlier, saved))
    [(name, change)] = new.fix(["money1"], ["sport"], since=old).diff.settings.items()
    assert (name, change.before, change.after) == ("estimator.hidden_dropout_prob", 0.3, 0.1)
