"""Registration and fixes, against the network's own forward pass. All times are processor time."""

import numpy as np
import torch

from benchmarks.networks.reviews import timed
from benchmarks.report import table
from modelblame import Debugger

ROWS, WIDTH, INPUTS, CLASSES = 100_000, 384, 16, 4


def registration(scenarios):
    def line(name, scenario):
        scenario.trainer.predict(scenario.folder, scenario.inputs[:64])  # Imports and warms up.
        _, one = timed(scenario.trainer.predict, scenario.folder, scenario.inputs)
        alone, both = (timed(scenario.debugger, base)[1] for base in (False, True))
        return name, f"{one:.1f} s", f"{alone / one:.2f}", f"{both / one / 2:.2f}"

    header = "Data", "A forward pass", "Registration, in passes", "With `base_model`, each network"
    table(header, (line(*each) for each in scenarios.items()))


def large_fix():
    """A made-up network with a small body, since only the size of its last layer matters here."""
    torch.manual_seed(0)
    layers = torch.nn.Linear(INPUTS, WIDTH), torch.nn.Tanh(), torch.nn.Linear(WIDTH, CLASSES)
    network = torch.nn.Sequential(*layers).requires_grad_(False)
    network[-1].weight *= 10
    rows, tests = torch.randn(ROWS + 5000, INPUTS).split(ROWS)
    labels = torch.multinomial(network(rows).softmax(dim=1), 1)[:, 0].numpy()
    debugger, seconds = timed(Debugger, network, rows, labels)
    print(f"\n{ROWS:,} rows of {WIDTH} dimensions take {seconds:.0f} s to register")

    def line(bugs):
        times = [
            timed(debugger.fix, own, network(own).argmin(dim=1).numpy())[1] - timed(network, own)[1]
            for own in tests.split(bugs)[:21]
        ]
        return bugs, f"{1000 * np.median(times):.0f} ms"

    table(("Bugs", "A fix, less the bugs' forward pass"), map(line, (1, 10, 100)))
