"""The README and the guides, run as they are written, and the links between the pages."""

import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import modelblame
from tests.compatibility.test_released_examples import fitted, flights
from tests.support.documented import assert_shown, blocks, follow
from tests.support.queries import graded, lightgbm_ranker
from tests.support.servers import ROOT, Service

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings}


def links_of(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_page_and_a_heading():
    anchors = {page: anchors_of(page) for page in PAGES}
    broken = [
        f"{page.name} -> {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors[target])
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {target for target, _ in links_of(ROOT / "README.md")}
    assert set(ROOT.glob("docs/**/*.md")) - listed == set()


def test_the_pages_that_the_code_names_exist():
    sources = [*PAGES, *ROOT.glob("*.yaml")]
    for folder in ("library", "service", "worker"):
        sources += [*ROOT.glob(f"{folder}/**/*.py"), *ROOT.glob(f"{folder}/**/*.html")]
    named = {own for path in sources for own in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named
    assert [own for own in named if not (ROOT / own).exists()] == []


@pytest.fixture
def own_service(tmp_path, monkeypatch):
    """The examples' names are free on it, and commands find it as a user's would."""
    monkeypatch.chdir(tmp_path)
    with Service(tmp_path / "data", 1, admin_token="") as service:
        monkeypatch.setenv("MODELBLAME_DATA_DIR", str(service.folder))
        yield service


def save(models, tables):
    for name, model in models.items():
        joblib.dump(model, f"{name}.joblib")
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def run_commands(service, page):
    """Run all of a page's commands. The answers that it shows must be among those printed."""
    printed = follow(service, "".join(blocks(page, "sh")))
    assert_shown(page, printed)
    return printed


def run_programs(page, **names):
    for program in blocks(page, "python"):
        exec(program, names)
    return names


def deliveries(rows, seed):
    random = np.random.default_rng(seed)
    distance, parcels = random.gamma(9, 1, rows).round(2), random.integers(1, 12, rows)
    lights = random.poisson(3 * distance)
    minutes = 2.5 * distance + 1.5 * parcels + 0.4 * lights + random.normal(0, 3, rows)
    columns = {"distance": distance, "parcels": parcels, "lights": lights, "minutes": minutes}
    return pd.DataFrame(columns | {"depot": random.choice(["north", "south", "east"], rows)})


def orders(first, rows):
    random = np.random.default_rng(first)
    table = pd.DataFrame(
        {
            "order": first + np.arange(rows),
            "feed": random.choice(list("DEF"), rows),
            "week": 1 + (first > 0),
            "size": random.choice(["small", "large"], rows),
            "weight": random.gamma(4, 2, rows),
        }
    )
    return table.assign(price=3 * table.weight + random.normal(0, 0.3, rows))


@pytest.mark.slow
def test_the_readme(own_service):
    model, train, test, _ = flights()
    save({"model": model}, {"train": train, "test": test})
    _, *own = blocks("../README", "sh")  # The first block runs the demo and these tests.
    assert "where feed is F" in follow(own_service, "".join(own))
    names = {"model": model}
    for suffix, table in {"": train, "_holdout": test}.items():
        names |= {f"X{suffix}": table.drop(columns="late"), f"y{suffix}": table.late}
    debugger = run_programs("../README", **names)["debugger"]
    assert debugger.diagnose().causes[0].where["feed"] == "F"


@pytest.mark.slow
def test_an_alert_fired(own_service):
    train, served = deliveries(2000, 0), deliveries(6000, 1)
    features = ["distance", "parcels", "lights"]
    model = LinearRegression().fit(train[features], train.minutes)
    served["served_at"] = pd.date_range("2026-02-16", "2026-03-13", periods=len(served)).round("s")
    served.loc[(served.served_at >= "2026-03-10") & (served.depot == "north"), "distance"] *= 1.609
    served = served.assign(id=served.index, prediction=model.predict(served[features]))
    labels, served = served[["id", "minutes"]], served.drop(columns="minutes")
    save({"model": model}, {"train": train, "served": served, "labels": labels})
    run_commands(own_service, "guides/alert")
    labelled, unlabelled = (own.result.causes[0] for own in modelblame.Client().diagnoses())
    assert (unlabelled.proven, labelled.proven) == (False, True)
    traffic = modelblame.Client().traffic("deliveries")
    assert traffic.to_frame().rows.sum() == len(served)
    assert "<th>mean_prediction</th>" in traffic._repr_html_()
    X, y = train.drop(columns="minutes"), train.minutes
    cause = run_programs("guides/alert", model=model, X=X, y=y, served=served)["cause"]
    for own in (cause, labelled, unlabelled):
        assert (own.side, own.where["depot"]) == ("serving", "north")
        assert own.correction.scale == {"distance": pytest.approx(1 / 1.609, rel=0.01)}


@pytest.mark.slow
def test_a_prediction_is_wrong(own_service):
    model, train, test, bugs = flights()
    save({"model": model}, {"train": train, "test": test, "bugs": bugs})
    assert "The new model is better." in run_commands(own_service, "guides/wrong-prediction")
    assert joblib.load("better.joblib").score(test, test.late) > model.score(test, test.late)
    assert 17 not in set(pd.read_parquet("corrected.parquet").flight)


@pytest.mark.slow
def test_a_new_version_is_worse(own_service):
    old, added, test = orders(0, 1000), orders(1000, 400), orders(2000, 500)
    added.loc[added.feed == "F", "weight"] /= 0.45359237
    tables = {"old": old, "new": pd.concat([old, added], ignore_index=True)}
    models = {
        name: fitted(LinearRegression(), table, "price", ["size"], ["weight"])
        for name, table in tables.items()
    }
    save(models, tables | {"test": test})
    Path("suite.yaml").write_text(*blocks("guides/new-version", "yaml"))
    printed = run_commands(own_service, "guides/new-version")
    assert "The new model is better." in printed
    assert "2 checks passed" in printed
    assert own_service.command("evaluate", "prices:2").returncode == 1
    names = {f"{name}_model": model for name, model in models.items()}
    for name, table in (tables | {"holdout": test}).items():
        names |= {f"X_{name}": table.drop(columns="price"), f"y_{name}": table.price}
    cause = run_programs("guides/new-version", **names)["cause"]
    assert (cause.fault, cause.where["feed"], cause.proven) == ("scaled", "F", True)


@pytest.mark.slow
def test_a_service_for_a_team(own_service, tmp_path):
    model, train, test, _ = flights()
    scripts = blocks("guides/team", "sh", {"/srv/modelblame": str(own_service.folder)})
    follow(own_service, "".join(scripts[:2]))
    run_programs("guides/team", model=model, train=train, test=test)
    follow(own_service, "".join(scripts[2:]))
    with Service(tmp_path / "backup", 1, admin_token="") as restored:
        client = modelblame.Client(data_dir=restored.folder)
        assert [bug.id for bug in client.bugs("flights")] == ["r-17"]
        assert client.fix("flights", bug_ids=["r-17"]).result.ranking
        assert {own.name for own in client.tokens() if own.revoked_at} == {"labelling"}


@pytest.mark.slow
def test_the_programs_of_the_reference(own_service):
    model, train, test, _ = flights()
    client = run_programs("models", pipeline=model, train=train, test=test)["client"]
    assert client.model("flights").result.table_check == "verified"

    vectors = np.random.default_rng(0).normal(size=(200, 4))
    table = pd.DataFrame({"embedding": list(vectors), "text": "a", "label": vectors[:, 0] > 0})
    given = {"np": np, "LogisticRegression": LogisticRegression, "client": client}
    run_programs("tables", table=table, mistakes=table[:3].assign(label=~table.label), **given)
    assert client.fixes("tickets")[0].result.ranking

    train, test = graded(40), graded(1, seed=1).assign(query="red shoes")
    test["grade"] = test.grade.max() - test.grade
    given = {"ranker": lightgbm_ranker(train), "train": train, "test": test, "client": client}
    assert run_programs("rankers", **given)["row"].query.size == 8

    weather = pd.DataFrame({"wind": vectors[:, 0] + vectors[:, 3], "rain": vectors[:, 1] ** 2})
    X = vectors[:, :3]
    given = {"model": LinearRegression().fit(X, weather), "X": X, "X_bugs": X[:2]}
    names = run_programs("outputs", Debugger=modelblame.Debugger, train=weather, **given)
    assert names["row"].output == "wind"
    table = weather.join(pd.DataFrame(X).add_prefix("x"))
    version = client.register(given["model"], table, name="weather", label_columns=list(weather))
    assert "Output rain: squared_error." in version._repr_html_()
