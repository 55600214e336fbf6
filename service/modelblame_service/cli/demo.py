"""`modelblame demo`: plant a labelling mistake and a serving fault, then find them over HTTP."""

import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import pandas as pd

from modelblame import Client
from modelblame.contract.results import FixResult
from modelblame.reporting import wording
from modelblame_service.cli import demo_traffic
from modelblame_service.cli.terminal import print_table, say, say_all
from modelblame_service.runtime.processes import die_with_parent

_TRAINING_ROWS = 1300


@click.command()
@click.option("--keep", is_flag=True, help="Go on serving, to try the review page.")
def demo(keep: bool) -> None:
    """Serve, find and repair planted wrong labels, then trace an alert to a serving fault."""
    token = secrets.token_urlsafe()
    with _service(token) as client:
        model, table, holdout, truth = _mislabelled_digits()
        planted = set(table.index[table["digit"] != truth].astype(str))
        say(
            f"Trained on {len(table):,} handwritten digits. "
            f"Planted: batch C's {len(planted)} threes are labelled 8."
        )
        registered = client.register(
            model, table, name="digits", label_column="digit", holdout_data=holdout
        )
        predicted = model.predict(holdout.drop(columns="digit"))
        bugs = holdout[(holdout["digit"] == 3) & (predicted == 8)]
        say(f"The model reads {len(bugs)} unseen threes as 8. Which training rows are to blame?")
        say("")
        client.report_bugs(registered.id, bugs)
        ranked = client.fix(registered.id).result
        assert ranked is not None, "a fix that succeeded has a result"
        _show(ranked, planted)

        say("")
        say("What went wrong with the data?")
        diagnosis = client.diagnose(registered.id).result
        if diagnosis is None or not diagnosis.causes:
            raise click.ClickException("The diagnosis found no cause.")
        say_all(wording.describe_cause(cause := diagnosis.causes[0]), indent=2)

        repair = client.repair(registered.id, wording.repair_to_accept(cause))
        say("")
        say(f"Accepted the repair, which touches {wording.count(repair.rows, 'row')}.")
        refit = client.refit(registered.id).result
        say_all(wording.describe_refit(refit.refit) if refit and refit.refit else ())

        say("")
        demo_traffic.tell(client, token)
        if not keep:
            click.echo(f"\nThe review page at {client.url}/ stops now; --keep leaves it running.")
            return
        click.echo(f"\nReview page: {client.url}/sign-in#{token}\nPress Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            signal.pause()


def _mislabelled_digits() -> tuple[Any, pd.DataFrame, pd.DataFrame, pd.Series]:
    """The model, its training table, a holdout, and the table's true labels."""
    from sklearn.datasets import load_digits
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    random = np.random.default_rng(0)
    digits = load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
    digits = digits.iloc[random.permutation(len(digits))].reset_index(drop=True)
    table, holdout = digits[:_TRAINING_ROWS].copy(), digits[_TRAINING_ROWS:]
    pixels, truth = table.drop(columns="digit"), table["digit"].copy()
    table["batch"] = random.choice(list("ABC"), len(table))
    table.loc[(table["batch"] == "C") & (truth == 3), "digit"] = 8
    model = make_pipeline(MinMaxScaler(), LogisticRegression(max_iter=1000))
    return model.fit(pixels, table["digit"]), table, holdout, truth


def _show(result: FixResult, planted: set[str]) -> None:
    print_table(
        ["training id", "score", "doubt", "label", "suggested", "batch", "planted"],
        (
            [
                *(row.training_id, f"{row.score:.3f}", f"{row.doubt:.2f}"),
                *(row.label, row.suggested_label, (row.row or {})["batch"]),
                "yes" if row.training_id in planted else "no",
            ]
            for row in result.ranking[:5]
        ),
    )
    found = sum(row.training_id in planted for row in result.ranking)
    say("...")
    say(f"{found} of the {len(result.ranking)} blamed rows were planted.", "bold")
    for pattern in result.patterns[:1]:
        say(f"In common: {wording.describe_pattern(pattern)}.")


@contextmanager
def _service(token: str) -> Iterator[Client]:
    """A service of the demo's own, which touches none of the user's data or settings."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MODELBLAME_")}
    environment |= {"MODELBLAME_LOG_LEVEL": "warning", "MODELBLAME_ADMIN_TOKEN": token}
    click.echo("Starting the service (the first start compiles its kernels)...", err=True)
    with (
        TemporaryDirectory(prefix="modelblame-demo-") as folder,
        subprocess.Popen(
            [
                sys.executable,
                "-P",  # A stray file in the current folder must not shadow a library.
                "-m",
                "modelblame_service",
                "serve",
                "--port=0",
                "--workers=1",
                "--data-dir",
                folder,
            ],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: die_with_parent(signal.SIGTERM),
        ) as server,
    ):
        try:
            for line in server.stdout or ():
                if line.startswith("Serving on "):
                    break
                click.echo(line, err=True, nl=False)
            else:
                raise click.ClickException("The service did not start; its error is above.")
            with Client(line.split()[2], token) as client:
                yield client
        finally:
            server.terminate()


COMMANDS = (demo,)
