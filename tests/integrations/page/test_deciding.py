"""Only what a person meant is stored: at any speed, on any connection, and beside others."""

import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier

from tests.integrations.page.scenes import (
    HeldSaves,
    houses,
    open_fix,
    reviewed,
    slow_down,
    stored,
    take_in,
)
from tests.support.gated import Gate
from tests.support.outputs import NAMES, planted
from tests.support.servers import TOKEN, as_bugs
from tests.support.tickets import ticket_bugs


def test_a_label_that_is_no_plain_number_in_range_is_refused_and_quoted(service, page, fix):
    open_fix(page, service, fix)
    typed = ["350k", "25o000", "1234,5", "3926000000", "nan"]
    saves = HeldSaves(page)
    page.keyboard.type("j" + "".join(f"r{text}\n" for text in [*typed, "3926000000!"]))
    saves.release()
    reviewed(page, 1)
    for place, text in enumerate(typed):
        expect(page.locator(f"#row-{place} .note")).to_contain_text(f"'{text}' is")
    expect(page.locator("#row-3 .note")).to_contain_text("from 14999 to")
    assert stored(service, fix) == {5: 3_926_000_000}


def test_keys_that_outrun_a_slow_connection_mean_what_they_would_on_a_fast_one(service, page, fix):
    open_fix(page, service, fix)
    slow_down(page)
    page.keyboard.type("jyr392600\nxusyyuu" + "x")
    reviewed(page, 4)
    rows = fix.result.ranking
    assert stored(service, fix) == {
        0: rows[0].label,
        1: 392_600,
        2: rows[2].suggested_label,
        3: None,
    }


def test_the_letters_of_a_label_never_run_as_shortcuts(service, page, model_id):
    fix = service.client.fix(model_id, ticket_bugs())
    open_fix(page, service, fix)
    page.keyboard.type("rsolved\n" + "jxkrSolved\n" + "rsyxs\n")
    expect(page.locator("#row-1 .note")).to_contain_text("'syxs', which is not a class")
    assert stored(service, fix) == {0: "solved"}


def test_two_reviewers_see_each_other_and_replace_nothing_unseen(service, page, other_page, fix):
    names = [f"{who}-{fix.id[:6]}" for who in ("first", "second")]
    for own, name in zip((page, other_page), names, strict=True):
        open_fix(own, service, fix, service.client.create_token(name, "reviewer").token)
        own.locator("#row-0").focus()
    page.keyboard.type("x")
    expect(other_page.locator("#row-0 .standing")).to_contain_text(f"removed by {names[0]}")

    other_page.keyboard.type("y")
    expect(other_page.locator("#alerts")).to_contain_text(f"{names[0]} has removed it meanwhile")
    assert stored(service, fix) == {0: None}
    take_in(other_page)
    other_page.keyboard.type("y")
    expect(page.locator("#row-0 .standing")).to_contain_text(f"by {names[1]}")

    page.keyboard.type("u")
    expect(page.locator("#alerts")).to_contain_text(f"{names[1]} has decided this row since")
    assert stored(service, fix) == {0: fix.result.ranking[0].label}
    assert not any(review.undone_at for review in service.client.reviews(fix.model_id))

    other_page.get_by_role("link", name="1 row reviewed").click()
    expect(other_page.locator("tr[data-id]")).to_contain_text(names[::-1])


@pytest.mark.parametrize("label", ["solved", "Solved", "sunk", "refund", "junk", "yes", "no"])
def test_a_class_that_is_typed_without_r_is_a_label(service, page, name, label):
    classes = ["solved", "sunk", "refund", "junk", "yes", "no"]
    table = houses().assign(label=classes * 50)
    model = LogisticRegression().fit(table[["age"]], table.label)
    model_id = service.register(model, table[["age", "label"]], name=name)
    wrong = table[model.predict(table[["age"]]) != table.label][["age", "label"]]
    fix = service.client.fix(model_id, as_bugs(wrong[:5]))
    open_fix(page, service, fix)
    page.locator("#row-0").focus()
    page.keyboard.type(f"{label}\n" + "s")
    expect(page.locator("#tally")).to_contain_text("2 of")
    assert stored(service, fix) == {0: label.lower(), 1: fix.result.ranking[1].suggested_label}
    assert len(service.client.reviews(model_id)) == 2


def test_a_mistyped_class_or_one_typed_past_the_last_row_runs_no_command(service, page, model_id):
    fix = service.client.fix(model_id, ticket_bugs(), limit=2)
    open_fix(page, service, fix)
    page.keyboard.type("jsovled\n")
    expect(page.locator("#row-0 .note")).to_contain_text("'sovled', which is not a class")
    take_in(page)
    page.keyboard.type("xx")
    expect(page.locator("#tally")).to_contain_text("2 of 2")
    page.keyboard.type("solved\n")
    expect(page.locator("#alerts")).to_contain_text("No row that takes a label is marked")
    assert stored(service, fix) == {0: None, 1: None}


def test_a_class_of_one_of_several_outputs_is_typed_without_r(service, page, name):
    data, spelling = planted(labels=True), {0: "sunk", 1: "solved"}
    y = data.y.replace(spelling)
    model = MultiOutputClassifier(LogisticRegression()).fit(data.X, y)
    job = service.client.register(model, data.X.join(y), name=name, label_columns=NAMES)
    fix = service.client.fix(job.id, data.X_bugs.assign(b="solved"))
    open_fix(page, service, fix)
    page.keyboard.type("jsunk\n")
    reviewed(page, 1)
    assert [review.label for review in service.client.reviews(job.id)] == ["sunk"]


def test_a_key_decides_no_row_that_is_out_of_view(service, page, fix):
    open_fix(page, service, fix)
    page.keyboard.type("j")
    page.locator("#row-20").scroll_into_view_if_needed()
    page.keyboard.type("x")
    expect(page.locator("#row-0")).to_be_in_viewport()
    page.keyboard.type("y")
    reviewed(page, 1)
    assert stored(service, fix) == {0: fix.result.ranking[0].label}


def test_the_end_of_a_job_takes_neither_the_place_nor_what_is_being_typed(service, page, tmp_path):
    gate = Gate(service, tmp_path, "verifying")
    path = gate.start()
    gate.reached()
    open_fix(page, service, service.client.get_fix(path.rpartition("/")[2]), TOKEN)
    page.keyboard.type("jjjrsol")
    gate.open()
    expect(page.locator("#verification")).to_be_attached()
    page.keyboard.type("ved\nx")
    reviewed(page, 2)
    fix = service.client.fixes(gate.model_id)[0]
    assert stored(service, fix) == {2: "solved", 3: None}


def test_a_refit_waits_for_the_decisions_that_were_made_before_it(service, page, fix):
    open_fix(page, service, fix)
    page.keyboard.type("jx")
    reviewed(page, 1)
    slow_down(page)
    page.keyboard.type("xxx")
    page.get_by_role("button", name="Refit").click()
    expect(page.locator("#refit")).to_contain_text("4 rows removed")


@pytest.mark.parametrize("end", ["deleted", "revoked", "offline"])
def test_a_page_that_is_no_longer_true_says_so(service, page, fix, name, end):
    open_fix(page, service, fix, service.client.create_token(name, "reviewer").token)
    if end == "offline":
        page.context.set_offline(True)
        expect(page.locator("#alerts")).to_contain_text("did not answer. Trying again")
        page.context.set_offline(False)
        expect(page.locator("#alerts")).to_be_empty()
        return
    service.client.delete("fixes", fix.id) if end == "deleted" else service.client.revoke_token(
        name
    )
    cause = "It was deleted by admin" if end == "deleted" else "Your sign-in has ended"
    expect(page.locator("#alerts")).to_contain_text(cause)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.wait_for_timeout(4000)
    assert asked == []
