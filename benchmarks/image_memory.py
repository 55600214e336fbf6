"""Peak memory of the worker and the API, as a table's images grow to four times their total size.

python -m benchmarks.image_memory [ROWS]
"""

import base64
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import table
from benchmarks.speed import peak_memory
from tests.support.media import TOPICS, embedded, on_images, picture
from tests.support.servers import Service

SIDES = (160, 320)


def write(folder, rows, side):
    """The table in each format, with images of noise, which do not compress."""
    frame, random = embedded(rows)[["label"]], np.random.default_rng(0)
    topics = map(list(TOPICS).index, frame.label)
    frame["photo"] = [picture(topic, random, side, "BMP") for topic in topics]
    frame.to_parquet(folder / "parquet", row_group_size=100)
    spelt = frame.assign(photo=[base64.b64encode(file).decode() for file in frame.photo])
    spelt.to_csv(folder / "csv", index=False)
    spelt.to_json(folder / "jsonl", orient="records", lines=True)
    print(f"{side} pixels: {frame.photo.map(len).sum() / 1e6:,.0f} MB of images", flush=True)
    return on_images(frame.photo, frame.label), frame[:3].assign(label="returns")


def api_peak(service):
    own = [
        process
        for process in service.process.descendants()
        if "gunicorn" in " ".join(process.cmdline())
    ]
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in own)
    return max(int(status.split("VmHWM:")[1].split()[0]) * 1024 for status in statuses)


def peaks(rows, side):
    found = {}

    def measure(title, function, *arguments, **keywords):
        with peak_memory(service) as peak:
            function(*arguments, **keywords)
        found[f"Worker: {title}"] = peak[0]

    with TemporaryDirectory() as name, Service(Path(name, "data"), workers=1) as service:
        folder, client = Path(name), service.client
        model, bugs = write(folder, rows, side)
        for kind in ("jsonl", "csv", "parquet"):
            fields = {"name": kind, "label_column": "label", "feature_columns": ["photo"]}
            measure(f"registration, {kind}", client.register, model, folder / kind, **fields)
        measure("a verified fix", client.fix, "parquet", bugs, verify="refit")
        measure("a refit", client.refit, "parquet")
        for kind in ("jsonl", "csv", "parquet"):
            client.save_training_data("parquet", folder / f"export.{kind}")
        found["API: the uploads, and an export in each format"] = api_peak(service)
    return found


if __name__ == "__main__":
    small, large = (peaks(int(sys.argv[1]) if sys.argv[1:] else 1000, side) for side in SIDES)
    table(
        ["Peak memory", "Small images", "Four times the bytes"],
        (
            (title, f"{peak / 1e6:,.0f} MB", f"{large[title] / peak:.2f} times")
            for title, peak in small.items()
        ),
    )
