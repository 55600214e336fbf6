"""A classifier of sentence pairs in the service, from registration to refit."""

import html

import pytest
import transformers

from tests.support.networks import losses, pairs, save_text_classifier, spoilt_texts
from tests.support.servers import TOKEN
from tests.support.visitor import Visitor

TRUTH, HOLDOUT = pairs(400), pairs(120, seed=1)
TABLE = TRUTH.assign(label=spoilt_texts().label, source=spoilt_texts().source)
BUGS = HOLDOUT.query("label == 'money'")[:8]


def own_losses(folder, table):
    given = [{"text": row.post, "text_pair": row.reply} for row in table.itertuples()]
    return losses(transformers.pipeline("text-classification", str(folder)), given, table.label)


def test_pairs_are_fixed_reviewed_on_the_page_and_refitted(service, name, tmp_path):
    client, base = service.client, tmp_path / "base"
    tuned = save_text_classifier(tmp_path / "tuned", TABLE, base=base)
    TABLE.to_csv(train := tmp_path / "train.csv", index=False)
    HOLDOUT.to_csv(test := tmp_path / "test.csv", index=False)
    done = service.command(
        *("register", tuned, train, "--name", name, "--label-column", "label"),
        *("--feature-column", "post", "--feature-column", "reply"),
        *("--base-model", base, "--holdout-data", test),
    )
    assert done.returncode == 0, done.stderr

    fix = client.fix(first := f"{name}:1", BUGS, verify="refit")
    expected = own_losses(tuned, BUGS)
    assert [bug.loss for bug in fix.result.bugs] == pytest.approx(expected, abs=1e-3)
    assert fix.result.verification.retrained == "last_layer"
    assert "vendor" in str(client.diagnose(first, BUGS).result.causes[0].where)

    page, row = Visitor(service, TOKEN), fix.result.ranking[0]
    shown = html.unescape(page.get(f"/fixes/{fix.id}").text)
    for texts in (TABLE.iloc[int(row.training_id)], BUGS.iloc[0]):
        assert texts.post in shown
        assert texts.reply in shown
    page.submit(f"/fixes/{fix.id}/rows/1", training_id=row.training_id, label=row.suggested_label)
    assert [review.training_id for review in client.reviews(first)] == [row.training_id]

    client.review(first, TRUTH.label[TABLE.label != TRUTH.label].to_dict())
    refit = client.refit(first)
    service.command("export", refit.id, tmp_path / "refit", "--what", "model")
    holdout = refit.result.refit.holdout
    assert holdout.loss_after < holdout.loss_before
    expected = own_losses(tmp_path / "refit", BUGS)
    after = client.fix(refit.id, BUGS).result.bugs
    assert [bug.loss for bug in after] == pytest.approx(expected, abs=1e-3)
