"""Messages for the API's callers, in the page's words."""

import re
from functools import cache

import pytest

from modelblame_service.web.pages.messages import REMEDIES, in_page_words
from tests.support.servers import ROOT


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("complaint.expected is 2.", "The expected mean is 2."),
        ("It failed. holdout_data lacks 'age'.", "It failed. The holdout lacks 'age'."),
        (
            "bugs[0].span is not in bugs[0].output.",
            "The bug's wrong text is not in the bug's output.",
        ),
        ("checks[2].where.age holds text.", "Check 3's condition age holds text."),
        (
            "The model's table lacks it. Check label_column.",
            "The model's table lacks it. Check --label-column.",
        ),
        ("On all rows, roc_auc must be at least 1.", "On all rows, roc auc must be at least 1."),
        ("accuracy is 0.9.", "accuracy is 0.9."),
    ],
)
def test_the_apis_names_become_the_pages(message, shown):
    assert in_page_words(message) == shown


def test_a_users_own_names_stay():
    message = """It has 'holdout_data', "it's bugs[0]" and my_label_column."""
    assert in_page_words(message) == message


@cache
def source():
    """With each message that runs over several lines joined into one."""
    files = [
        file for part in ("library", "service", "worker") for file in (ROOT / part).rglob("*.py")
    ]
    texts = (file.read_text() for file in files if file.parts[-2:] != ("pages", "messages.py"))
    return re.sub(r'"\n +f?"', "", "".join(texts))


def test_each_remedy_that_is_replaced_is_still_worded_so():
    assert [said for said in REMEDIES if said not in source()] == []
