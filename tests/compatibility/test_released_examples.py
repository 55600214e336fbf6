"""The last release's docs, run against today's code. released/ holds each page's examples."""

import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import modelblame
from tests.support.documented import blocks
from tests.support.servers import TOKEN, Service

RELEASED = Path(__file__).with_name("released")
#: Arguments whose default has changed. Each has an upgrade step in the changelog.
NEW_DEFAULTS = {"spreadsheet"}


class Reader:
    """Follows the examples, with a model's name and the service's address of its own."""

    def __init__(self, service, name):
        self.client = service.client
        self.env = service.env | {"MODELBLAME_URL": service.url, "TOKEN": TOKEN}
        self.replacements = {
            "prices:5": "prices:1",
            "prices:7": "prices:2",
            "flights:3": "flights:1",
            **dict.fromkeys(("flights", "prices", "income", "tickets"), name),
            'name": "digits': f'name": "{name}',
            "http://127.0.0.1:8000": service.url,
        }
        self.names = {"modelblame": modelblame, "client": service.client}

    def blocks(self, page, language):
        return blocks(page, language, self.replacements, RELEASED)

    def python(self, page, number, **given):
        self.names |= given
        exec(self.blocks(page, "python")[number], self.names)
        return self.names

    def shell(self, page, number, lines=slice(None)):
        """Run a block line by line. `ID` is the id that was printed last."""
        command = f'modelblame() {{ {shlex.quote(sys.executable)} -m modelblame_service "$@"; }}'
        printed = ""
        for line in self.blocks(page, "sh")[number].replace("\\\n", "").splitlines()[lines]:
            if line.startswith(("pip ", "modelblame serve", "export ")):
                continue
            if " ID" in line:
                ids = re.findall(r"^(\S+): (?:succeeded|recorded)", printed, re.MULTILINE)
                line = line.replace(" ID", f" {ids[-1]}")
            script = f"{command}\n{line}"
            done = subprocess.run(
                ["bash", "-c", script], env=self.env, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            printed += done.stdout
        return printed


@pytest.fixture
def reader(service, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODELBLAME_URL", service.url)
    monkeypatch.setenv("MODELBLAME_TOKEN", TOKEN)
    return Reader(service, name)


def fitted(estimator, table, label, text, numbers):
    columns = make_column_transformer((OneHotEncoder(), text), (StandardScaler(), numbers))
    return make_pipeline(columns, estimator).fit(table[[*text, *numbers]], table[label])


def flights():
    """A model, its table, a holdout and its errors. Feed F calls every flight on time."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "flight": [48211, 1907, *range(1498)],
            "origin": random.choice(["ORD", "JFK"], 1500),
            "dep_hour": random.integers(24, size=1500),
            "feed": random.choice(list("DEF"), 1500),
        }
    )
    rows["late"] = np.where(rows.dep_hour + random.normal(size=1500) > 12, "late", "on time")
    train, test = rows[:1000].copy(), rows[1000:]
    train.loc[train.feed == "F", "late"] = "on time"
    model = fitted(LogisticRegression(), train, "late", ["origin"], ["dep_hour"])
    return model, train, test, test[model.predict(test) != test.late][:20]


def prices(pounds=True):
    """A model, its table and a holdout. From March 2, feed F may give weights in pounds."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "feed": random.choice(list("DEF"), 1500),
            "day": pd.Timestamp("2026-02-25") + pd.to_timedelta(np.arange(1500) % 20, "D"),
            "size": random.choice(["small", "large"], 1500),
            "weight": random.uniform(5, 10, 1500),
        }
    )
    rows["price"] = 3 * rows.weight + random.normal(0, 0.3, 1500)
    train, test = rows[:1000].copy(), rows[1000:]
    if pounds:
        train.loc[(train.feed == "F") & (train.day >= "2026-03-02"), "weight"] /= 0.454
    return fitted(LinearRegression(), train, "price", ["size"], ["weight"]), train, test


def register_prices(reader, name, pounds=True):
    model, train, test = prices(pounds)
    fields = {"name": name, "label_column": "price", "tolerance": 1.5}
    reader.client.register(model, train, holdout_data=test, **fields)
    return test


def test_every_call_in_the_reference_still_takes_its_arguments():
    for line in (RELEASED / "reference.md").read_text().splitlines():
        if line.startswith("## "):
            owner = getattr(modelblame, line[3:])
            continue
        name, arguments = re.match(r"`(\w+)\((.*)\)", line).groups()
        released = inspect.signature(eval(f"lambda {arguments}: None")).parameters.values()
        function = owner if name == owner.__name__ else getattr(owner, name)
        current = inspect.signature(function).parameters
        current = [own for own in current.values() if own.name != "self"]
        defaults = {own.name: own.default for own in current}
        for own in released:
            assert own.name in defaults, line
            if own.default is not own.empty and own.name not in NEW_DEFAULTS:
                assert defaults[own.name] == own.default, line
        ordered = [own.name for own in released if own.kind is own.POSITIONAL_OR_KEYWORD]
        assert [own.name for own in current[: len(ordered)]] == ordered, line


@pytest.mark.parametrize("page", ["alerts", "callbacks", "label-studio", "mlflow", "networks"])
def test_examples_that_need_other_programs_are_still_in_the_docs(page):
    """The tests of those programs run today's pages."""
    for language in ("python", "sh", "yaml"):
        assert set(blocks(page, language, folder=RELEASED)) <= set(blocks(page, language))


def test_the_library_alone():
    model, train, test, bugs = flights()
    names = {"modelblame": modelblame, "model": model}
    for suffix, table in {"": train, "_holdout": test, "_bugs": bugs}.items():
        names |= {f"X{suffix}": table.drop(columns="late"), f"y{suffix}": table.late}
    exec(blocks("readme", "python", folder=RELEASED)[0], names)
    assert names["causes"][0].where["feed"] == "F"
    exec(blocks("diagnoses", "python", folder=RELEASED)[1], names)
    assert names["better"].score(test, test.late) > model.score(test, test.late)
    new = modelblame.Debugger(model, names["X"], names["y"])
    names |= {"new": new, "old": names["debugger"], "reviews": {}, "repairs": [names["repair"]]}
    exec(blocks("versions", "python", folder=RELEASED)[2], names)
    assert names["carried"].counts.applied > 0
    assert not names["table"].equals(new.corrected())


def test_the_client_from_a_registration_to_a_refit(reader, name):
    model, train, test, bugs = flights()
    reader.python("models", 0, pipeline=model, train=train, test=test)
    assert reader.python("fixes", 0, wrong_rows=bugs)["result"].verification.refits
    assert reader.python("reviewing", 0)["ranking"]
    assert reader.client.model(f"{name}:2").result.refit is not None
    assert reader.python("versions", 0, model=model, table=train)["job"].result.carried
    assert reader.python("versions", 1, this_week=test[:100])["holdout"].rows == 100


@pytest.mark.slow
def test_the_commands_and_curl_from_a_registration_to_a_refit(reader, name):
    model, train, test, bugs = flights()
    joblib.dump(model, "model.joblib")
    for file, table in {"train": train, "test": test, "bugs": bugs, "this-week": test}.items():
        table.to_csv(f"{file}.csv", index=False)
    assert "The new model is better." in reader.shell("readme", 1, slice(-1))
    # The last line compares registrations, so it needs a second one.
    reader.client.register(model, train, name=name, label_column="late", holdout_data=test)
    assert f"Since {name}:1" in reader.shell("readme", 1, slice(-1, None))
    assert '"status":"succeeded"' in reader.shell("fixes", 0).replace(" ", "")
    assert "judged on these 500 rows" in reader.shell("versions", 0)
    assert "labelling" in reader.shell("access", 0)


@pytest.mark.slow
def test_the_commands_of_a_review(reader, name):
    model, train, _, bugs = flights()
    reader.client.register(model, train, name=name, label_column="late", id_column="flight")
    bugs.to_csv("bugs.csv", index=False)
    reader.client.review(f"{name}:1", {1907: "late" if train.late[1] == "on time" else "on time"})
    assert f"{name}:2: succeeded" in reader.shell("reviewing", 0)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["python", "shell"])
def test_a_diagnosis_and_its_repair(reader, name, language):
    register_prices(reader, name)
    getattr(reader, language)("diagnoses", 0)
    assert reader.client.model(f"{name}:2").result.refit.scaled > 0


@pytest.mark.slow
def test_a_repair_given_by_hand_and_undone(reader, name):
    register_prices(reader, name)
    reader.shell("diagnoses", 1)
    [repair] = reader.client.repairs(name)
    assert repair.scale == {"weight": 0.454}
    assert repair.undone_at is not None


@pytest.mark.slow
def test_what_changed_since_a_version(reader, name):
    register_prices(reader, name, pounds=False)
    register_prices(reader, name)[:20].to_csv("bugs.csv", index=False)
    assert reader.shell("since", 0).count(f"Since {name}:1") == 3
    earlier, later = (
        modelblame.Debugger(
            model, train.drop(columns="price"), train.price, holdout=(test, test.price)
        )
        for model, train, test in (prices(pounds=False), prices())
    )
    assert reader.python("since", 0, debugger=later, earlier_debugger=earlier)["result"].diff.rows


@pytest.mark.slow
def test_a_suite_of_checks(reader, name):
    random = np.random.default_rng(0)
    people = pd.DataFrame(
        {
            "occupation": random.choice(["Tech-support", "Sales"], 1500),
            "race": random.choice(["A", "B"], 1500),
            "sex": random.choice(["Male", "Female"], 1500),
            "capital_gain": random.uniform(0, 9000, 1500),
            "age": random.integers(15, 70, 1500),
        }
    )
    people["pay"] = np.where(people.age > 45, ">50K", "<=50K")
    train, test = people[:1000], people[1000:]
    model = fitted(LogisticRegression(), train, "pay", ["occupation"], ["capital_gain", "age"])
    model.fit(train.drop(columns="pay"), train.pay)
    reader.client.register(model, train, name=name, label_column="pay", holdout_data=test)
    reader.client.report_bugs(name, test[test.age < 30][:2].assign(pay=">50K"))
    Path("suite.yaml").write_text(reader.blocks("evaluations", "yaml")[0])
    assert "4 checks passed" in reader.shell("evaluations", 0)
    assert Path("plots.svg").stat().st_size
    assert len(reader.client.suite(name)["checks"]) == 5


@pytest.mark.slow
def test_a_column_of_vectors(reader, name):
    vectors = np.random.default_rng(0).normal(size=(200, 4))
    table = pd.DataFrame({"embedding": list(vectors), "text": "a", "label": vectors[:, 0] > 0})
    given = {"np": np, "LogisticRegression": LogisticRegression, "table": table}
    reader.python("tables", 0, mistakes=table[:3].assign(label=~table.label), **given)
    assert reader.client.fixes(name)[0].status == "succeeded"


@pytest.mark.slow
def test_a_table_that_the_service_reads_by_itself(tmp_path, monkeypatch):
    """A folder stands in for the example's bucket."""
    model, train, _, _ = flights()
    (lake := tmp_path / "lake/flights").mkdir(parents=True)
    train.to_parquet(lake / "part-0.parquet")
    joblib.dump(model, tmp_path / "model.joblib")
    with Service(tmp_path / "data", 1, data_sources=str(lake.parent)) as service:
        monkeypatch.chdir(tmp_path)
        reader = Reader(service, "flights")
        reader.replacements["s3://lake/training"] = str(lake.parent)
        assert "1,000 rows" in reader.shell("tables", 0)


@pytest.mark.slow
def test_the_tutorial(reader, name):
    for number in range(len(reader.blocks("tutorial", "python"))):
        names = reader.python("tutorial", number)
    assert names["diagnosis"].causes[0].where["annotator"] == "C"
    assert "The new model is better." in str(names["outcome"])
    assert reader.client.model(f"{name}:2").status == "succeeded"
