"""For each task, on real tables with a mislabelled segment: are the planted rows ranked first?

python -m benchmarks.tasks [MODULE ...]

Each other module of this package has a function `scenes()`, which yields `Scene`s. A scene is met
if 80% of the top 25 are planted, and their true labels lower the bugs' loss more than any control.
"""

import sys
import warnings
from importlib import import_module
from pathlib import Path

from benchmarks.report import table

HEADER = ["Task", "Data", "Model", "Planted", "Bugs' loss", "Retrained", "Best control", "Met"]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"scene"})
    modules = (import_module(f"benchmarks.tasks.{name}") for name in sys.argv[1:] or found)
    table(HEADER, (scene.line() for module in modules for scene in module.scenes()))
