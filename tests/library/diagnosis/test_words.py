"""From a ranking of completions to a group and its replacement. The rankings here are noisy."""

import numpy as np
import pandas as pd
import pytest

from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.facets import build_facets
from modelblame.data.tables.given_texts import GivenTable
from modelblame.diagnosis.words import find_causes
from modelblame.language.blame import Finding, Replacement
from modelblame.language.mistakes import Mistake

PROMPT = "kind[pub], food[Thai], area[riverside]"


def restaurants(seed):
    random = np.random.default_rng(seed)
    facts = {
        "kind": ["pub", "cafe", "inn"],
        "food": ["Thai", "Greek", "French"],
        "area": ["riverside", "city centre", "harbour"],
        "batch": list("ABCDE"),
    }
    return pd.DataFrame({name: random.choice(own, 1500) for name, own in facts.items()}), random


def causes_in(facts, planted, ranked, new_text="riverside", bugs=1):
    table = pd.DataFrame(
        {
            "prompt": "kind["
            + facts.kind
            + "], food["
            + facts.food
            + "], area["
            + facts.area
            + "]",
            "batch": facts.batch,
            "completion": facts.food + " food by the " + facts.area.mask(planted, "city centre"),
        }
    )
    signature, dataset = GivenTable.of(table, None).bind(None)
    columns = Columns(dataset, signature, label_column="completion")
    finding = Finding("", "table", [Replacement("city centre", new_text, False, ranked)])
    facets, ids = build_facets(dataset.table, {"prompt"}), list("abc")[:bugs]
    asked = [Mistake(PROMPT)] * bugs, [finding] * bugs
    return find_causes(columns, Decisions(), facets, ids, *asked), columns


def rows_of(mask, random):
    return random.permutation(np.flatnonzero(mask))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("segment", "share"), [("kind == 'pub'", 0.7), ("batch == 'C'", 1), ("food != ''", 0.3)]
)
def test_the_repair_mends_exactly_the_planted_rows(seed, segment, share):
    facts, random = restaurants(seed)
    planted = facts.eval(f"{segment} and area == 'riverside'") & (random.random(1500) < share)
    wrong, honest = rows_of(planted, random), rows_of(facts.area == "city centre", random)
    ranked = np.concatenate([wrong[:10], honest[:3], wrong[10:30], honest[3:60]])
    [cause], columns = causes_in(facts, planted, ranked, bugs=2)
    edits = Decisions().with_repair(cause.repair, columns).edits_to(columns)
    assert sorted(edits.labels.rows) == sorted(wrong)
    assert all(text.endswith("the riverside") for text in edits.labels.targets)
    assert (cause.rows, cause.helps) == (len(wrong), ["a", "b"])
    assert ("batch" in cause.where) == segment.startswith("batch")


def test_without_right_words_the_repair_removes_the_rows():
    facts, random = restaurants(0)
    planted = facts.eval("kind == 'pub' and area == 'riverside'") & (random.random(1500) < 0.7)
    [cause], columns = causes_in(facts, planted, rows_of(planted, random), new_text=None)
    assert list(Decisions().with_repair(cause.repair, columns).removed) == [
        *np.flatnonzero(planted)
    ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("strays", [0, 12])
def test_honest_rows_near_the_bug_and_a_few_strays_are_no_cause(seed, strays):
    facts, random = restaurants(seed)
    stray = rows_of(facts.area == "riverside", random)[:strays]
    near = rows_of(facts.eval("kind == 'pub' and food == 'Thai' and area == 'city centre'"), random)
    assert causes_in(facts, facts.index.isin(stray), np.append(stray, near))[0] == []
