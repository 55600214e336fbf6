"""Models and fixes for the page's tests."""

from datetime import datetime

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from sklearn.linear_model import Ridge

from tests.support.browser import sign_in
from tests.support.servers import TOKEN, as_bugs


def houses(rows=300, seed=0):
    random = np.random.default_rng(seed)
    area, age = random.uniform(30, 240, rows).round(2), random.integers(60, size=rows)
    price = np.clip(2000 * area - 900 * age + random.normal(0, 30_000, rows), 14_999, 500_001)
    return pd.DataFrame({"area": area, "age": age, "tax": 1234.56, "label": price.round()})


def house_fix(service, name, **options):
    table = houses()
    model = Ridge().fit(table.drop(columns="label"), table.label)
    model_id = service.register(model, table, name=name, holdout=houses(600, seed=1))
    return service.client.fix(model_id, as_bugs(table[:2].assign(label=490_000.0)), **options)


def open_fix(page, service, fix, token=TOKEN):
    sign_in(page, f"{service.url}/fixes/{fix.id}", token)
    page.wait_for_load_state()


def slow_down(page, milliseconds=300):
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    speeds = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", {"latency": milliseconds, **speeds})


def stored(service, fix):
    """By place in the ranking, the label that stands, or None for a removal."""
    places = {row.training_id: place for place, row in enumerate(fix.result.ranking)}
    return {
        places[review.training_id]: None if review.remove else review.label
        for review in reversed(service.client.reviews(fix.model_id))
        if review.undone_at is None
    }


def reviewed(page, count):
    """Wait until so many rows are decided, and no save is under way."""
    expect(page.locator("#tally a")).to_have_text(f"{count} of 25 reviewed")
    expect(page.locator(".note.saving, .note.saved")).to_have_count(0)


def take_in(page):
    """Pause as if to read a message. Keys that come sooner are taken for typing ahead."""
    page.wait_for_timeout(1100)


def stop_clock(page):
    """From now on everything happens in the same instant, however slow the machine."""
    page.clock.set_fixed_time(datetime.now())


class HeldSaves:
    """Requests that reach the service only when the test lets them, however slow the machine."""

    def __init__(self, page, pattern="**/rows/*"):
        self.page, self.held, self.is_open = page, [], False
        page.route(pattern, self._hold)

    def _hold(self, route):
        route.continue_() if self.is_open else self.held.append(route)

    def release(self):
        while not self.held:
            self.page.wait_for_timeout(20)
        self.is_open = True
        for route in self.held:
            route.continue_()
