"""The reference page, from the docstrings.

python -m tests.compatibility.reference > docs/reference.md
"""

import dataclasses
import inspect
import typing

from pydantic import BaseModel

import modelblame
from modelblame.contract import resources
from modelblame.contract.result import Result

HEAD = """# Reference

Everything that `import modelblame` offers, made from the docstrings. For the full text of any
entry, call `help()`, as in `help(modelblame.Debugger.fix)`. [The HTTP API](api.md) has its own
reference, and each command has `--help`."""
RESULTS = (
    *(modelblame.FixResult, modelblame.DiagnosisResult, modelblame.EvaluationResult),
    *(modelblame.ComparisonResult, modelblame.RefitOutcome, resources.Job, resources.ModelJob),
    *(resources.StoredBug, resources.Review, resources.StoredRepair),
)


def summary(thing):
    """The first paragraph of a docstring, on one line."""
    return " ".join(inspect.cleandoc(thing.__doc__ or "").split("\n\n")[0].split())


def table(header, rows):
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def call(name, function):
    bare = inspect.signature(function).parameters.values()
    kept = [own.replace(annotation=own.empty) for own in bare if own.name not in ("self", "cls")]
    returned = getattr(inspect.signature(function).return_annotation, "__name__", "")
    gives = f" -> {returned}" if returned[:1].isupper() and returned not in ("Any", "Self") else ""
    return f"`{name}{inspect.Signature(kept)}{gives}`"


def methods(kind):
    for own in reversed(kind.__mro__[:-1]):
        for name, member in vars(own).items():
            member = getattr(member, "__func__", member)
            if name[0] != "_" and isinstance(member, property):
                yield f"`{name}`", summary(member)
            elif name[0] != "_" and inspect.isfunction(member):
                assert member.__doc__, f"{kind.__name__}.{name} has no docstring"
                yield call(name, member), summary(member)


def is_record(kind):
    ours = getattr(kind, "__module__", "").startswith("modelblame.") and inspect.isclass(kind)
    return ours and (dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel))


def records_in(annotation):
    if is_record(annotation):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from records_in(inner)


def records():
    """Each result with its fields, then the records that those hold."""
    waiting, seen = list(RESULTS), set()
    while waiting:
        if (kind := waiting.pop(0)) in seen:
            continue
        seen.add(kind)
        # A class decorator may have added fields, in a subclass of the same name.
        parts = (own for own in reversed(kind.__mro__) if own.__name__ == kind.__name__)
        declared = (item for own in parts for item in inspect.get_annotations(own).items())
        fields = {name: own for name, own in declared if name[0] != "_"}
        inner = {name: list(records_in(own)) for name, own in fields.items()}
        named = (f"`{n}`" + "".join(f" ({k.__name__})" for k in own) for n, own in inner.items())
        about = "" if (kind.__doc__ or "").startswith(f"{kind.__name__}(") else summary(kind)
        yield kind.__name__, about, ", ".join(named)
        waiting[:0] = [own for kinds in inner.values() for own in kinds if own not in RESULTS]


def reference():
    parts, calls = [HEAD], ("Call", "What it does")
    for kind in (modelblame.Debugger, modelblame.Client):
        made = call(kind.__name__, kind.__init__), summary(kind)
        parts += [f"## {kind.__name__}", table(calls, [made, *methods(kind)])]
    parts += ["## TrafficLogger", table(calls, methods(modelblame.TrafficLogger))]
    helper = modelblame.log_to_mlflow
    parts += ["## log_to_mlflow", table(calls, [(call("log_to_mlflow", helper), summary(helper))])]
    parts += ["## Results", summary(Result), table(calls, methods(Result))]
    parts += [table(("Record", "What it is", "Fields"), records()), "## Errors"]
    errors = (getattr(modelblame, name) for name in modelblame.__all__ if name.endswith("Error"))
    parts.append("\n".join(f"- `{own.__name__}`: {summary(own)}" for own in errors))
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(reference())
