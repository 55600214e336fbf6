"""Checks that are tried, saved and removed with the page's plain forms."""

import pytest

from modelblame import ServiceError
from tests.support.servers import TOKEN
from tests.support.visitor import Visitor


@pytest.fixture(scope="module")
def admin(service):
    return Visitor(service, TOKEN)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"name": " "}, "Give the check a name."),
        ({"value": "ops"}, "Choose the column that has that value."),
        ({"column": "hours", "relation": "min"}, "Fill in the value to compare"),
        ({"min": "much"}, "lowest value is &#39;much&#39;"),
        (
            {"kind": "examples", "min": "", "max_failures": "-1"},
            "number of rows that may fail is -1",
        ),
    ],
)
def test_a_refused_form_says_why_and_starts_nothing(service, admin, shared_model, fields, said):
    before = len(service.client.evaluations(shared_model))
    form = {"kind": "slice", "name": "mine", "min": "0.5"} | fields
    answer = admin.submit(f"/models/{shared_model}/checks", **form)
    assert (answer.status_code, said in answer.text) == (422, True)
    assert len(service.client.evaluations(shared_model)) == before


@pytest.mark.slow
def test_only_a_check_that_ran_is_saved_and_the_last_takes_the_suite_with_it(
    service, admin, model_id
):
    def try_and_save(**fields):
        tried = admin.submit(f"/models/{model_id}/checks", kind="slice", name="a\tb", **fields)
        service.get(f"/v1{tried.headers['Location']}", wait=60)
        return admin.submit(f"{tried.headers['Location']}/checks/0/save").status_code

    assert [try_and_save(min="0.5"), try_and_save(min="0.6")] == [303, 303]
    assert try_and_save(min="0.7", column="unknown") == 409
    assert service.client.suite(model_id) == {
        "checks": [{"kind": "slice", "name": "a\tb", "min": 0.6}]
    }
    removals = [admin.submit(f"/models/{model_id}/checks/remove", name="a%09b") for _ in range(2)]
    assert [answer.status_code for answer in removals] == [303, 404]
    with pytest.raises(ServiceError, match="has no suite"):
        service.client.suite(model_id)
