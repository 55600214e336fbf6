"""Blaming a failed check takes all of its rows, or says how many it took."""

import pytest

from tests.support.servers import TOKEN
from tests.support.tickets import ticket_bugs
from tests.support.visitor import Visitor


def failing(name, rows):
    [bug] = ticket_bugs(1)
    examples = [
        bug | {"id": n, "features": bug["features"] | {"hours": 90 + n}, "label": "solved"}
        for n in range(rows)
    ]
    return {"name": name, "kind": "examples", "examples": examples}


@pytest.mark.slow
def test_a_check_is_blamed_whole_up_to_the_limit_on_bugs(service, model_id):
    evaluation = service.client.evaluate(model_id, [failing("some", 400), failing("many", 1001)])
    visitor, results = Visitor(service, TOKEN), []
    for place in range(2):
        visitor.submit(f"/evaluations/{evaluation.id}/checks/{place}")
        newest = service.get(f"/v1/fixes?model_id={model_id}")["items"][0]
        results.append(service.client.get_fix(newest["id"], wait=True).result)
    some, many = results
    assert (len(some.bugs), len(many.bugs)) == (400, 1000)
    said = "Only 1,000 of the check's 1,001 failing rows"
    assert said in " ".join(many.warnings)
    assert said in evaluation.result.checks[1].note
    assert "failing rows" not in " ".join(some.warnings)
