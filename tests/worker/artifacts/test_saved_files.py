"""A table as people save it gives the ranking of the clean one, or a message with the cause."""

import gzip
import io
from functools import cache

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from modelblame import Debugger
from tests.support.datasets import data_file
from tests.support.dates import day_of_year
from tests.support.servers import as_bugs
from tests.support.tickets import tickets


def dated(rows, seed):
    table = tickets(rows, seed).rename(columns={"hours": "open_hours"})
    days = pd.Timestamp("2024-01-13") + pd.to_timedelta(table.index * 31 % 340, "D")
    return table.assign(opened=days, label=(table.label == "late").astype(int)).drop(columns="text")


TABLE, FEATURES = dated(150, 0), ["open_hours", "team", "urgent", "opened"]
BUGS = dated(12, 1).assign(label=lambda table: 1 - table.label)


@cache
def model():
    prepare = make_column_transformer(
        (SimpleImputer(), ["open_hours"]),
        (OneHotEncoder(), ["team", "urgent"]),
        (FunctionTransformer(day_of_year), ["opened"]),
    )
    return make_pipeline(prepare, LogisticRegression()).fit(TABLE[FEATURES], TABLE.label)


def csv(table, **how):
    return table.to_csv(**{"index": False, **how})


def xlsx(table):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="Notes", header=False)
        table.to_excel(book, sheet_name="Tickets", startrow=2, index=False)
    return file.getvalue()


def titled(name):
    return f" {name.replace('_', ' ').title()} "


SAVED = {
    "CSV": csv,
    "semicolons and decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "tabs, a byte-order mark and CRLF": lambda t: (
        "\ufeff" + csv(t, sep="\t", lineterminator="\r\n")
    ),
    "a space after each comma": lambda t: csv(t[t.columns[::-1]]).replace(",", ", "),
    "gzip": lambda t: gzip.compress(csv(t).encode()),
    "a title and blank rows": lambda t: "Tickets, 2024\n\n" + csv(t).replace("\n", "\n,,\n\n", 3),
    "other headers": lambda t: csv(t.rename(columns=titled)),
    "a pandas index": lambda t: csv(t, index=True),
    "labels as 1.0": lambda t: csv(t.assign(label=t.label * 1.0)),
    "labels as TRUE": lambda t: csv(t.assign(label=t.label == 1)).replace("True", "TRUE"),
    "day first": lambda t: csv(t, date_format="%d/%m/%Y"),
    "month first": lambda t: csv(t, date_format="%m/%d/%y"),
    "month by name": lambda t: csv(t, date_format="%d %b %Y"),
    "xlsx": xlsx,
    "JSON Lines": lambda t: t.to_json(orient="records", lines=True, date_format="iso"),
}


def assert_same_ranking(found, expected):
    assert [row.training_id for row in found] == [row.training_id for row in expected]
    assert [row.score for row in found] == pytest.approx([row.score for row in expected])


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.slow_except("semicolons and decimal commas", "gzip", "day first", "xlsx", "JSON Lines")
def test_tables_and_bug_files_give_the_clean_ranking(service, name, tmp_path, how):
    content = SAVED[how](BUGS)
    (bugs := tmp_path / "bugs").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    model_id = service.register(
        model(), SAVED[how](TABLE), holdout=content, name=name, id_column="ticket"
    )
    found = service.client.fix(model_id, bugs).result
    clean = Debugger(model(), TABLE[FEATURES], TABLE.label, ids=TABLE.ticket)
    assert_same_ranking(found.ranking, clean.fix(BUGS[FEATURES], BUGS.label).ranking)
    assert [bug.id for bug in found.bugs] == list(BUGS.ticket)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (csv(TABLE.assign(opened="01/02/2024")), "day and month"),
        (csv(TABLE.assign(open_hours="1,234"), sep=";"), "decimal or group mark"),
        (csv(TABLE.assign(source="ぁ")).encode("shift_jis") + b"\x81", "UTF-8"),
        (csv(TABLE.assign(TEAM="x").rename(columns={"team": "Team"})), "could each be"),
        (csv(TABLE, header=False), "'label'"),
    ],
    ids=["dates", "commas", "encoding", "twin headers", "no header"],
)
def test_an_unclear_file_is_refused_with_its_cause(service, name, content, cause):
    error = service.post_model(model(), content, name=name).json()["error"]
    assert cause in error["detail"]
    assert error["status"] == 422


def test_the_wine_file_as_published(service, name):
    wines = pd.read_csv(path := data_file("winequality-red.csv"), sep=";")
    X, y = wines.drop(columns="quality"), wines.quality
    fitted, bugs = Ridge().fit(X, y), as_bugs(wines[:2].assign(quality=9), "quality")
    model_id = service.register(fitted, path.read_bytes(), name=name, label_column="quality")
    found = service.client.fix(model_id, bugs).result.ranking
    assert_same_ranking(found, Debugger(fitted, X, y).fix(X[:2], [9, 9]).ranking)
