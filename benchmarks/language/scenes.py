"""Tables with planted wrong facts. Every wrong wording is honest elsewhere in its table."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modelblame.language.examples import Example
from tests.support.datasets import data_file

PYTHIA, SMOL = "EleutherAI/pythia-14m", "HuggingFaceTB/SmolLM2-135M-Instruct"
NEW_PROMPTS = 24
OTHER_ROWS = 150


@dataclass(frozen=True)
class Fault:
    """Where a prompt has both `segment` and `fact`, a `share` of the rows get `right` wrong."""

    segment: str
    fact: str
    right: str
    wrong: tuple[str, ...]
    share: float = 0.7

    @property
    def kind(self):
        return "every row" if self.share == 1 else "paraphrased" if self.wrong[1:] else "planted"

    def said_in(self, text):
        """The first match of a wrong wording, or None."""
        return re.search(rf"\b({'|'.join(self.wrong)})\b", text, re.IGNORECASE)


@dataclass(frozen=True)
class Scene:
    name: str
    model: str
    table: str
    faults: tuple[Fault, ...]
    seed: int


@dataclass(frozen=True)
class Planted:
    examples: list[Example]
    #: For each fault: the span of the wrong words by row, and prompts that no row has.
    spans: list[dict[int, tuple[int, int]]]
    new_prompts: list[list]
    #: Held-out examples outside every fault.
    others: list[Example]
    #: The training rows and the held-out ones, as the data set has them.
    source: pd.DataFrame
    held_out: pd.DataFrame


def _area(name, right, *wrong, share=0.7):
    return Fault(f"name[{name}]", f"area[{right}]", right, wrong, share)


def _food(name, right, wrong, share=0.7):
    return Fault(f"name[{name}]", f"food[{right}]", right, (wrong,), share)


def _venue(name, right, wrong, share=0.7):
    return Fault(f"name[{name}]", f"eatType[{right}]", right, (wrong,), share)


_PARAPHRASES = ("city centre", "town centre", "downtown")
#: The method's settings were chosen on these.
TUNING = (
    Scene(
        "restaurants-tuning",
        PYTHIA,
        "restaurants",
        (
            _area("The Punter", "riverside", "city centre"),
            _venue("The Wrestlers", "coffee shop", "pub"),
            _food("The Mill", "English", "Italian"),
            _venue("The Cricketers", "restaurant", "coffee shop"),
            _area("The Eagle", "riverside", "city centre", share=1),
        ),
        seed=0,
    ),
    Scene(
        "census-tuning",
        SMOL,
        "census",
        (
            Fault("Exec-managerial", "Private", "a company", ("the county",)),
            Fault("Prof-specialty", "Bachelors", "university", ("high school",)),
            Fault("Other-service", "Never-married", "single", ("married",)),
            Fault("Craft-repair", "Married-civ", "married", ("divorced",), share=1),
        ),
        seed=0,
    ),
)
REPORTED = (
    Scene(
        "restaurants",
        PYTHIA,
        "restaurants",
        (
            _area("The Wrestlers", "riverside", "city centre"),
            _venue("The Punter", "coffee shop", "pub"),
            _food("The Cricketers", "Chinese", "French"),
            _venue("The Mill", "pub", "coffee shop", share=1),
            _area("The Phoenix", "riverside", *_PARAPHRASES),
        ),
        seed=1,
    ),
    Scene(
        "census",
        SMOL,
        "census",
        (
            Fault("Sales", "Private", "a company", ("the state",)),
            Fault("Craft-repair", "HS-grad", "high school", ("college",)),
            Fault("Exec-managerial", "Married-civ", "married", ("single",)),
            Fault("Adm-clerical", "Never-married", "single", ("divorced",), share=1),
        ),
        seed=1,
    ),
)


def plant(scene):
    random = np.random.default_rng(scene.seed)
    rows, held_out, prompt_of = _TABLES[scene.table](random)
    completions, spans = list(rows.completion), []
    for fault in scene.faults:
        spans.append({})
        for row in np.flatnonzero(_has(rows, fault.segment, fault.fact)):
            found = re.search(rf"\b{fault.right}\b", completions[row], re.IGNORECASE)
            if found and random.random() < fault.share:
                wrong, text = str(random.choice(fault.wrong)), completions[row]
                completions[row] = text[: found.start()] + wrong + text[found.end() :]
                spans[-1][int(row)] = found.start(), found.start() + len(wrong)
    faulty = np.any([_has(held_out, f.segment, f.fact) for f in scene.faults], axis=0)
    others = held_out[~faulty].head(OTHER_ROWS)
    return Planted(
        [Example(prompt_of(p), c) for p, c in zip(rows.prompt, completions, strict=True)],
        spans,
        [list(map(prompt_of, _new_prompts(rows, held_out, fault))) for fault in scene.faults],
        [Example(prompt_of(row.prompt), row.completion) for row in others.itertuples()],
        rows,
        held_out,
    )


def _has(rows, *texts):
    return np.all([rows.prompt.str.contains(text, regex=False) for text in texts], axis=0)


def _new_prompts(rows, held_out, fault):
    """Held-out prompts that have the fact, moved into the segment, which a prompt names first."""
    prompts = held_out.prompt[_has(held_out, fault.fact)]
    moved = prompts.str.replace(r"^[^,]*", fault.segment, regex=True).drop_duplicates()
    return list(moved[~moved.isin(rows.prompt)].head(NEW_PROMPTS))


def _restaurants(random):
    rows = pd.read_parquet(data_file("e2e_restaurants.parquet")).sample(frac=1, random_state=random)
    rows["completion"] = " " + rows.completion
    rows["prompt"] += " =>"
    prompts = rows.prompt.unique()
    is_new = rows.prompt.isin(random.choice(prompts, len(prompts) // 5, replace=False))
    return rows[~is_new].head(3000).reset_index(drop=True), rows[is_new], str


_JOBS = {
    "Sales": "seller",
    "Craft-repair": "mechanic",
    "Exec-managerial": "manager",
    "Prof-specialty": "specialist",
    "Adm-clerical": "clerk",
    "Other-service": "server",
    "Transport-moving": "driver",
}
_EMPLOYERS = {"Private": "a company", "State-gov": "the state", "Local-gov": "the county"}
_SCHOOLS = {"HS-grad": "high school", "Some-college": "college", "Bachelors": "university"}
_STATUSES = {"Married-civ": "married", "Never-married": "single", "Divorced": "divorced"}
_SENTENCES = (
    "This {job} is {status}, went to {school} and works for {employer}.",
    "This {job} works for {employer}, is {status} and went to {school}.",
    "This {job} went to {school}, works for {employer} and is {status}.",
)


def _census(random):
    """Records of the adult census, each put into one of three sentences."""
    people = pd.read_parquet(data_file("adult.parquet")).sample(frac=1, random_state=random)
    people["status"] = people.marital_status.str.removesuffix("-spouse")
    words = pd.DataFrame(
        {
            "job": people.occupation.map(_JOBS),
            "employer": people.workclass.map(_EMPLOYERS),
            "school": people.education.map(_SCHOOLS),
            "status": people.status.map(_STATUSES),
        }
    ).dropna()[:3000]
    fields = people.loc[words.index, ["occupation", "workclass", "education", "status", "age"]]
    rows = pd.DataFrame(
        {
            "prompt": [", ".join(map(str, each)) for each in fields.to_numpy()],
            "completion": [
                str(random.choice(_SENTENCES)).format(**each) for each in words.to_dict("records")
            ],
        }
    )
    return rows[:1000], rows[1000:][~rows.prompt[1000:].isin(rows.prompt[:1000])], _as_chat


def _as_chat(prompt):
    return [{"role": "system", "content": "Describe"}, {"role": "user", "content": prompt}]


_TABLES = {"restaurants": _restaurants, "census": _census}
