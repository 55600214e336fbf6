"""A search finds what the list of bugs shows, counts it, and pages through it both ways."""

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from modelblame_service.domain.bugs import access, reports
from modelblame_service.domain.versions import models
from tests.support.office import Office
from tests.support.searches import FOUND, found_by_each_search, store_people
from tests.support.servers import as_bugs
from tests.support.tickets import ticket_errors

TABLE = pd.DataFrame({"age": range(40), "label": [2.0 * age for age in range(40)]})


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return Office(tmp_path_factory.mktemp("finding"))


def submit(office, name):
    return office.submit(Ridge().fit(TABLE[["age"]], TABLE.label), TABLE, name)


@pytest.fixture(scope="module")
def numbered(office):
    """Bugs with the ids 0 to 6, each of which a search for 3 finds."""
    model = models.get(office.backend, submit(office, "numbered")).model
    bugs = [reports.Bug(id=str(n), features={"age": 3}, label=9.5) for n in range(7)]
    reports.store(office.backend, model, bugs, "ana")
    return model


def test_each_search_finds_just_its_bugs(office):
    model = store_people(office.backend, submit(office, "people"), 9.5)
    assert found_by_each_search(office.backend, model) == FOUND


@pytest.mark.parametrize("limit", [1, 2, 3, 7])
@pytest.mark.parametrize(
    ("search", "order", "ids"),
    [(None, "newest", "6543210"), ("3", "newest", "3654210"), ("3", "id", "3012456")],
)
def test_going_back_meets_the_same_pages_and_an_exact_id_is_first(
    office, numbered, limit, search, order, ids
):
    def page_at(cursor):
        query = access.BugQuery(search=search, limit=limit, cursor=cursor)
        return access.page(office.backend, numbered, query, order)

    pages = [page_at(None)]
    while pages[-1].next:
        pages.append(page_at(pages[-1].next))
    assert "".join(bug.id for page in pages for bug in page.items) == ids
    assert {page.total for page in pages} == {7}
    assert pages[0].previous is None
    assert [page_at(page.previous) for page in pages[1:]] == pages[:-1]


def test_a_search_stops_counting_at_its_limit(office, numbered, monkeypatch):
    monkeypatch.setattr(access, "MOST_COUNTED", 6)
    searches = ("age 3", None)
    pages = [access.page(office.backend, numbered, access.BugQuery(search=s)) for s in searches]
    assert [page.total for page in pages] == [None, 7]


def test_the_api_finds_this_versions_predictions_and_counts_them(service, model_id):
    rows = ticket_errors(12)
    service.client.report_bugs(model_id, as_bugs(rows))
    late = set(map(str, rows.index[rows.label == "late"]))
    assert 1 < len(late) < 12
    for search in ("label late", "prediction solved"):
        assert {bug.id for bug in service.client.bugs(model_id, "open", search=search)} == late
    path = f"/v1/models/{model_id}/bugs?search=solved&limit=5"
    first = service.get(path)
    second = service.get(f"{path}&cursor={first['next']}")
    assert (first["total"], service.get(f"{path}&cursor={second['previous']}")) == (12, first)
