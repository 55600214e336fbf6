"""Stored bugs, and which of them each search must find, whatever the database."""

from modelblame_service.domain.bugs import access, reports
from modelblame_service.domain.versions import models

PEOPLE = {
    "ann": {"age": 47, "hours": 40.0, "sex": "Female", "city": "New York", "pay": 3.14159265358},
    "bob": {"age": 47.0, "hours": 470, "sex": "Male", "city": "York, new town"},
    "cy": {"age": 30, "hours": 47, "sex": "Male", "city": "Zu\u0308rich", "note": "age 12 (a+b)"},
    "dee": {"age": 47.5, "hours": -47, "sex": "Female", "city": "配送が遅い", "pay": 0.47},
    "ann 2": {"age": 147, "hours": 1, "sex": None, "home town": "Ulm", "note": "100%_sure\\"},
}
FOUND = {
    "47": {"ann", "bob", "cy"},
    "-47": {"dee"},
    "age 47": {"ann", "bob"},
    "AGE=47": {"ann", "bob"},
    "age 47.5": {"dee"},
    "age 47 male": {"bob"},
    "age 47 · hours 40": {"ann"},
    "age 12": {"cy"},
    "Male": {"bob", "cy"},
    "fem": {"ann", "dee"},
    "york new": {"ann", "bob"},
    '"new york"': {"ann"},
    "home town ulm": {"ann 2"},
    "pay 3.141593": {"ann"},
    "3.14159265358": {"ann"},
    "zürich": {"cy"},
    "rich": set(),
    "が遅": {"dee"},
    "(a+b)": {"cy"},
    "%_sure\\": {"ann 2"},
    "ann": {"ann", "ann 2"},
    "id bob": {"bob"},
    "hours": set(),
    ".*": set(),
    '""': set(),
    "\0 47": {"ann", "bob", "cy"},
}


def store_people(backend, model_id, label):
    model = models.get(backend, model_id).model
    bugs = [reports.Bug(id=name, features=own, label=label) for name, own in PEOPLE.items()]
    reports.store(backend, model, bugs, "ana")
    return model


def found_by_each_search(backend, model):
    pages = {text: access.page(backend, model, access.BugQuery(search=text)) for text in FOUND}
    assert all(page.total == len(page.items) for page in pages.values())
    return {text: {bug.id for bug in page.items} for text, page in pages.items()}
