"""A progress bar for a terminal or a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from modelblame.contract.progress import Progress, silent

_DELAY_SECONDS = 1.0


@contextmanager
def reporting_to(wanted: bool | Progress | None) -> Iterator[Progress]:
    """A caller's own function, or a bar that appears once the work has taken a second.

    With None, there is a bar only where a person is watching.
    """
    if callable(wanted):
        yield wanted
    elif wanted or (wanted is None and _watched()):
        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
        with tqdm(total=1, delay=_DELAY_SECONDS, leave=False, miniters=0, bar_format=layout) as bar:

            def show(share: float, stage: str) -> None:
                bar.set_description_str(stage, refresh=False)
                bar.update(max(min(share, 1) - bar.n, 0))

            yield show
    else:
        yield silent


def _watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
