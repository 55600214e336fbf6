"""A language model's whole loop through the real service, and its page in real Chromium."""

import json
import shlex
import shutil
from itertools import product

import pandas as pd
import pytest
import transformers
from peft import LoraConfig, PeftModel, get_peft_model
from playwright.sync_api import expect

from modelblame import ServiceError
from modelblame.contract.language import TURN_BREAK
from modelblame.language.examples import Example
from tests.integrations.page.conftest import browser, page  # noqa: F401 - fixtures
from tests.support import causal as tiny
from tests.support.browser import faults_on, sign_in
from tests.support.documented import blocks
from tests.support.servers import TOKEN, until

EXAMPLES, PLANTED = tiny.shops()
ROWS = [{"prompt": own.prompt, "completion": own.completion} for own in EXAMPLES]
PROMPT = "Mill, river:"
WRONG, RIGHT = (f" The Mill is by the {area} today." for area in ("city centre", "river"))


def write(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def tune(folder, rows):
    tokenizer = tiny.tokenizer()
    examples = [Example(row["prompt"], row["completion"]) for row in rows]
    tiny.train(tiny.untrained(tokenizer), tokenizer, examples).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": own} for n, own in enumerate(texts)]


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    root = tmp_path_factory.mktemp("shops")
    return tune(root / "model", ROWS), write(root / "train.jsonl", ROWS)


@pytest.fixture(scope="module")
def chats(tmp_path_factory):
    """A base that knows the truth, an adapter that learnt the planted fact, and its chats."""
    root, tokenizer = tmp_path_factory.mktemp("chats"), tiny.tokenizer()

    def templated(mended):
        texts = (RIGHT if row in mended else own.completion for row, own in enumerate(EXAMPLES))
        pairs = zip(EXAMPLES, texts, strict=True)
        return [Example(f"<user>{e.prompt}<end>\n<assistant>", text.strip()) for e, text in pairs]

    base = tiny.train(tiny.untrained(tokenizer), tokenizer, templated(PLANTED))
    base.save_pretrained(root / "base")
    tokenizer.save_pretrained(root / "base")
    adapted = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear"))
    tiny.train(adapted, tokenizer, templated([]))
    adapted.save_pretrained(root / "adapter", save_embedding_layers=False)
    rows = [
        {"messages": chat(own.prompt, own.completion.strip()), "note": "<img src=x> & <b>"}
        for own in EXAMPLES
    ]
    for row in PLANTED:
        rows[row]["messages"] += chat("<i>Thanks</i>", "Fox\nSwan")
    return root / "adapter", root / "base", rows


def test_the_loop_ends_the_mistake(service, shops, name, tmp_path):
    client, (folder, table) = service.client, shops
    registered = service.command("register", folder, table, "--name", name)
    assert "LlamaForCausalLM, language: 360 rows" in registered.stdout, registered.stderr
    model_id = f"{name}:1"
    bugs = [
        {"id": "words", "prompt": PROMPT, "output": WRONG, "span": "city centre"},
        {"id": "label", "prompt": PROMPT, "completion": " The Mill is by the river."},
        {"id": "right", "prompt": "Fox, river:", "span": "old park"},
        {"id": "long", "prompt": "Mill, " * 99, "span": "river"},
    ]
    pd.DataFrame(bugs).to_csv(tmp_path / "bugs.csv", index=False)
    assert client.report_bugs(model_id, tmp_path / "bugs.csv").added == 4
    until(lambda: all(bug.prediction or bug.problem for bug in client.bugs(model_id)), 120)
    stored = {bug.id: bug for bug in client.bugs(model_id)}
    assert [stored[bug["id"]].status for bug in bugs] == ["open", "open", "fixed", "unusable"]
    words = stored["words"]
    assert (words.label, words.output, words.span) == (None, WRONG, "city centre")
    assert words.prediction == WRONG
    assert [bug.id for bug in client.bugs(model_id, search="OLD PARK")] == ["right"]

    result = client.fix(model_id, budget=10).result
    assert [bug.id for bug in result.bugs] == ["words", "label"]
    assert {int(row.training_id) for row in result.ranking} <= set(PLANTED)
    result = client.fix(model_id, [PROMPT], [RIGHT], outputs=[WRONG], budget=10).result
    for row in result.ranking:
        assert [row.label[start:end] for start, end in row.spans] == ["city centre"]
        assert row.suggested_label == RIGHT
    asked = service.command("fix", model_id, "--prompt", PROMPT, "--span", "city centre")
    assert "says:  The Mill is by the [[city centre]] today." in asked.stdout, asked.stderr

    rewritten, removed, kept = PLANTED[:3]
    assert service.command("review", model_id, "--set", str(rewritten), "007").returncode == 0
    client.remove_rows(model_id, [removed])
    client.review(model_id, {kept: WRONG})
    cause = client.diagnose(model_id, [PROMPT], [RIGHT]).result.causes[0]
    assert client.repair(model_id, cause.repair).rows == len(PLANTED)
    with pytest.raises(ServiceError, match=f"export {model_id} corrected.jsonl.*register"):
        client.refit(model_id)
    exported = service.http.get(f"/v1/models/{model_id}/training-data?corrected=true")
    labels = dict.fromkeys(PLANTED, RIGHT) | {rewritten: "007", kept: WRONG}
    expected = [
        own | {"completion": labels.get(row, own["completion"])}
        for row, own in enumerate(ROWS)
        if row != removed
    ]
    assert [json.loads(line) for line in exported.text.splitlines()] == expected
    client.save_corrections(model_id, tmp_path / "corrections.jsonl")
    assert len(read(tmp_path / "corrections.jsonl")) == len(PLANTED) - 1

    mended = tune(tmp_path / "mended", expected)
    second = client.register(mended, write(tmp_path / "next.jsonl", expected), name=name)
    assert dict(second.result.bugs_since) == {"since": model_id, "gone": 2, "left": 0, "back": 0}
    assert client.bugs(second.id, "open") == []


def test_decisions_on_chats_carry_over_and_are_exported_as_chats(service, chats, name, tmp_path):
    client, (adapter, base, rows) = service.client, chats
    table = write(tmp_path / "chats.jsonl", rows)
    with pytest.raises(ServiceError, match="base_model"):
        client.register(adapter, table, name=f"{name}-alone")
    first = client.register(adapter, table, name=name, base_model=base)
    assert first.label_column == "messages"
    logged = [
        {
            "features": {"messages": chat(PROMPT)},
            "prediction": WRONG.strip(),
            "span": "city centre",
        },
        {"features": {"messages": "Fox, river:"}, "prediction": "Fine.", "label": "Fine."},
    ]
    report = client.report_predictions(first.id, logged)
    assert report.added == 1
    assert "keeps no traffic" in report.warnings[0]
    [top, *_] = client.fix(first.id, where={"messages": {"contains": "mill"}}).result.ranking
    assert int(top.training_id) in PLANTED
    with pytest.raises(ServiceError, match="assistant turns from 2 to 1"):
        client.review(first.id, {top.training_id: "One turn."})
    fox = next(row for row, own in enumerate(EXAMPLES) if own.prompt.startswith("Fox"))
    client.review(first.id, {fox: "Two\nlines"})
    client.repair(first.id, client.diagnose(first.id, [PROMPT], [RIGHT]).result.causes[0].repair)

    expected = json.loads(json.dumps(rows))
    for row, text in (dict.fromkeys(PLANTED, RIGHT.strip()) | {fox: "Two\nlines"}).items():
        expected[row]["messages"][1]["content"] = text
    second = client.register(adapter, pd.DataFrame(rows), name=name, base_model=base)
    assert second.result.bugs_since.left == 1
    client.save_training_data(first.id, tmp_path / "first.jsonl")
    client.delete("models", first.id)
    third = client.register(adapter, table, name=name, base_model=base)
    for later in (second, third):
        client.save_training_data(later.id, tmp_path / "later.jsonl")
        assert read(tmp_path / "later.jsonl") == read(tmp_path / "first.jsonl") == expected


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_table_with_other_names_comes_back_as_it_came(service, shops, name, tmp_path, kind):
    parts = [own.prompt.partition(",") for own in EXAMPLES]
    table = pd.DataFrame(
        {
            "key": [f"{row:04}" for row in range(len(parts))],
            "shop": [shop for shop, _, _ in parts],
            "area": [f",{area}" for _, _, area in parts],
            "output": ["NA", "1.50", *(own.completion for own in EXAMPLES[2:])],
        }
    )
    getattr(table, f"to_{kind}")(path := tmp_path / f"table.{kind}", index=False)
    fields = {"label_column": "output", "feature_columns": ["shop", "area"], "id_column": "key"}
    model_id = service.client.register(shops[0], path, name=name, **fields).id
    bugs = pd.DataFrame([{"shop": "Mill", "area": ", river:", "output": WRONG, "label": RIGHT}])
    top = service.client.fix(model_id, bugs).result.ranking[0]
    assert top.training_id in set(table.key[PLANTED])
    service.client.review(model_id, {top.training_id: top.suggested_label})
    path.write_bytes(service.http.get(f"/v1/models/{model_id}/training-data?corrected=1").content)
    exported = (
        pd.read_csv(path, dtype=str, na_filter=False) if kind == "csv" else pd.read_parquet(path)
    )
    table.loc[table.key == top.training_id, "output"] = RIGHT
    assert exported.to_dict("records") == table.to_dict("records")


def test_chats_as_tuning_tools_write_them_come_back_the_same(service, chats, name, tmp_path):
    adapter, base, rows = chats
    rows = [row | {"id": f"{n:04}", "grade": None} for n, row in enumerate(rows)]
    system = {"role": "system", "content": "Café", "name": "007"}
    unweighed = {"role": "assistant", "content": "Hi", "weight": 0}
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "map", "arguments": "{}"}}]}
    answer = {"role": "tool", "content": "1"}
    rows += [
        {"messages": [system, *chat("Fox", "Swan")], "grade": 1},
        {"messages": [*chat("Fox"), unweighed, *chat("Mill", "NA")], "grade": 2},
        {"messages": [*chat("Fox"), call, answer, *chat("", "1")[1:]], "grade": 3, "tools": [{}]},
    ]
    loaded = PeftModel.from_pretrained(
        transformers.AutoModelForCausalLM.from_pretrained(base), adapter
    )
    table = write(tmp_path / "chats.jsonl", rows)
    model_id = service.client.register(loaded, table, name=name, base_model=base).id
    service.client.review(model_id, {len(rows) - 2: "Park"})
    service.client.save_training_data(model_id, table)
    rows[-2]["messages"][-1]["content"] = "Park"
    assert read(table) == rows


def test_the_manuals_commands_end_the_bug(service, chats, tmp_path, monkeypatch):
    """The base knows the truth, so it stands for the model that was trained on the export."""
    adapter, base, rows = chats
    monkeypatch.chdir(tmp_path)
    for folder, source in {"tuned": adapter, "base": base, "tuned-again": base}.items():
        shutil.copytree(source, folder)
    write(tmp_path / "train.jsonl", rows)
    write(tmp_path / "bugs.jsonl", [{"messages": chat(PROMPT), "label": RIGHT.strip()}])
    printed = ""
    for line in blocks("guides/language-model", "sh")[0].splitlines():
        if " ID" in line:
            line = line.replace("ID", service.client.diagnoses("shops")[0].id)
        done = service.command(*shlex.split(line)[1:])
        assert (done.returncode, done.stderr) == (0, ""), line
        printed += done.stdout
    assert printed.count(", in the fix") == len(PLANTED)
    assert "Open bugs of shops:1: 1 gone, 0 still there." in printed
    mended = read(tmp_path / "mended.jsonl")
    assert {mended[row]["messages"][1]["content"] for row in PLANTED} == {RIGHT.strip()}


def test_a_sampled_mistake_is_open_while_the_model_is_likely_to_make_it(service, shops, name):
    """A few rows say `river` here, so the model samples it, though it is not its first choice."""
    client = service.client
    model = transformers.pipeline("text-generation", str(shops[0]))
    model_id = client.register(model, shops[1], name=name).id
    outputs = [RIGHT, " The Mill is by the old park today."]
    client.report_bugs(model_id, [PROMPT] * 2, outputs=outputs, spans=["river", "old park"])
    until(lambda: all(bug.prediction for bug in client.bugs(model_id)), 120)
    found = {bug.span: (bug.status, bug.prediction) for bug in client.bugs(model_id)}
    assert found == {"river": ("open", WRONG), "old park": ("fixed", WRONG)}


def test_what_does_not_apply_is_refused_by_name(service, shops, name, tmp_path):
    client, (folder, table) = service.client, shops
    model_id = client.register(folder, table, name=name).id
    coded = shutil.copytree(folder, tmp_path / "coded")
    config = json.loads((coded / "config.json").read_text()) | {"auto_map": {"AutoModel": "a.B"}}
    (coded / "config.json").write_text(json.dumps(config))
    unnamed = write(tmp_path / "unnamed.jsonl", [{"q": "a", "a": "b"}] * 2)

    def ask(**bug):
        return lambda: client.fix(model_id, [{"features": {"prompt": PROMPT}, **bug}])

    for said, call in {
        "code of its own": lambda: client.register(coded, table, name=name),
        "label_column": lambda: client.register(folder, unnamed, name=name),
        "A holdout is not": lambda: client.set_holdout(model_id, table),
        "An evaluation": lambda: client.evaluate(model_id),
        "Traffic is not": lambda: client.fix(model_id, traffic={}),
        "since a version": lambda: client.fix(model_id, since="previous"),
        "no open bugs": lambda: client.diagnose(model_id),
        "does not say what is wrong": ask(output=WRONG),
        "which its output lacks": ask(output=WRONG, span="harbour"),
        "send a string": ask(span=[1, 2]),
    }.items():
        with pytest.raises(ServiceError, match=said):
            call()

    parts = list(service.folder.rglob("tokens-*.npy"))
    assert parts
    for part in [*parts, *service.folder.rglob("index-*.npy")]:
        if any(part.parent == own.parent for own in parts):
            part.unlink()
    assert int(ask(label=RIGHT)().result.ranking[0].training_id) in PLANTED


def test_a_person_asks_and_rewrites_on_the_page(service, chats, page, name, tmp_path):  # noqa: F811
    adapter, base, rows = chats
    table = write(tmp_path / "chats.jsonl", rows)
    model_id = service.client.register(adapter, table, name=name, base_model=base).id
    sign_in(page, service.url, TOKEN)
    page.get_by_role("link", name=model_id).click()
    page.get_by_label("The user's message").fill(PROMPT)
    page.get_by_label("Or the right completion").fill(RIGHT.strip())
    page.get_by_role("button", name="Find what taught it").click()
    first = page.locator("#row-0")
    expect(first.locator("mark")).to_have_text("city centre")
    expect(first.locator("dt")).to_have_text([*["user", "assistant"] * 2, "mended turn 1", "note"])
    expect(first).to_contain_text("<i>Thanks</i>")
    expect(page.locator(".row > :not(header) :is(img, b, i)")).to_have_count(0)

    page.keyboard.type("jr")
    page.keyboard.type("\nyes, <b>sixty</b>")
    page.keyboard.press("Control+Enter")
    page.keyboard.type("sxy")
    expect(page.locator("#tally")).to_contain_text("4 of")
    expect(first.locator(".mended")).to_contain_text("yes, <b>sixty</b>")
    tags = page.locator(".standing .tag")
    expect(tags).to_have_text(["rewritten", "rewritten", "removed", "kept"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Corrected table").click()
    assert download.value.suggested_filename == "training-data.jsonl"
    ranking = service.client.fixes(model_id)[0].result.ranking
    typed, mended, removed = (int(row.training_id) for row in ranking[:3])
    expected = json.loads(json.dumps(rows))
    expected[typed]["messages"][1]["content"] = f"{RIGHT.strip()}\nyes, <b>sixty</b>"
    expected[mended]["messages"][1]["content"] = RIGHT.strip()
    del expected[removed]
    assert read(download.value.path()) == expected

    page.get_by_role("button", name="Diagnose these bugs").click()
    page.get_by_role("button", name="Accept this repair").click()
    expect(page.locator("#cause-0")).to_contain_text("accepted")
    expect(page.locator("#cause-0 .plots img")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("link", name="4 rows reviewed").click()
    expect(page.locator("main")).to_contain_text("yes, <b>sixty</b>")
    page.get_by_role("link", name=model_id).first.click()
    expect(page.locator("#bug-list")).to_contain_text(WRONG.strip())


def test_every_screen_is_accessible_and_fits(service, chats, page, name, tmp_path):  # noqa: F811
    client, (adapter, base, rows) = service.client, chats
    table = write(tmp_path / "chats.jsonl", [row | {"source": "x" * 200} for row in rows])
    client.register(adapter, table, name=name, base_model=base)
    client.report_bugs(name, [PROMPT] * 2, [RIGHT, None], spans=[None, "city centre"])
    fix, diagnosis = client.fix(name, budget=3, limit=4), client.diagnose(name)
    top = fix.result.ranking[0].training_id
    client.review(fix.model_id, {top: f"{'y' * 200}{TURN_BREAK}Fine."})
    later = client.register(adapter, table, name=name, base_model=base).id
    sign_in(page, service.url, TOKEN)

    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"{service.url}/fixes/{fix.id}")
    row = page.locator("#row-1")
    row.get_by_text("Rewrite", exact=True).click()
    row.get_by_label("Assistant turn 2").fill("Eagle")
    row.get_by_role("button", name="Save the rewrite").click()
    page.locator("#row-2").get_by_role("button", name="Keep").click()
    page.locator("#row-3").get_by_role("button", name="Remove").click()
    tags = page.locator(".standing .tag")
    expect(tags).to_have_text(["rewritten", "rewritten", "kept", "removed"])
    expect(page.locator(".row", has_text="not in the fix")).to_have_id("row-3")
    expect(row.locator(".mended dd")).to_have_text([RIGHT.strip(), "Eagle"])

    paths = [f"/models/{own}" for own in (fix.model_id, later, f"{fix.model_id}/reviews")]
    paths += [f"/fixes/{fix.id}", f"/diagnoses/{diagnosis.id}"]
    faults = []
    for path, width in product(paths, (320, 1280)):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(service.url + path)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            faults += faults_on(page)
    assert not faults, "\n".join(faults)
