"""The reference page, from the docstrings.

python -m tests.compatibility.reference > docs/reference.md
"""

import dataclasses
import inspect
import re
import typing

from pydantic import BaseModel

import modelblame
from modelblame.contract import resources
from modelblame.contract.result import Result

HEAD = """# Reference

Everything that `import modelblame` offers. This page is made from the docstrings, so `help()` says
the same. The service's routes are at `/docs`, and in [openapi.yaml](../openapi.yaml).

[Debugger](#debugger) · [Client](#client) · [Results](#results) · [Errors](#errors)"""
RESULTS = (
    *(modelblame.FixResult, modelblame.DiagnosisResult, modelblame.EvaluationResult),
    *(modelblame.ComparisonResult, modelblame.RefitOutcome, resources.Job, resources.ModelJob),
    *(resources.StoredBug, resources.Review, resources.StoredRepair),
)


def prose(thing):
    """A docstring as Markdown, with its sections of arguments as lists."""
    text = inspect.cleandoc(thing.__doc__ or "")
    text = re.sub(r"\n {8}", " ", text)
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^(Args|Raises):$", r"\1:\n", text, flags=re.MULTILINE)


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
                yield f"### {name}\n\n{prose(member)}"
            elif name[0] != "_" and inspect.isfunction(member):
                assert member.__doc__, f"{kind.__name__}.{name} has no docstring"
                yield f"### {name}\n\n{call(name, member)}\n\n{prose(member)}"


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
        about = "" if (kind.__doc__ or "").startswith(f"{kind.__name__}(") else prose(kind)
        yield "\n\n".join(filter(None, [f"### {kind.__name__}", about, ", ".join(named)]))
        waiting[:0] = [own for kinds in inner.values() for own in kinds if own not in RESULTS]


def reference():
    parts = [HEAD]
    for kind in (modelblame.Debugger, modelblame.Client):
        parts += [f"## {kind.__name__}", call(kind.__name__, kind.__init__), prose(kind)]
        parts += methods(kind)
    helper = modelblame.log_to_mlflow
    parts += ["## log_to_mlflow", call("log_to_mlflow", helper), prose(helper)]
    parts += ["## Results", prose(Result), *methods(Result), *records(), "## Errors"]
    errors = (getattr(modelblame, name) for name in modelblame.__all__ if name.endswith("Error"))
    parts.append("\n".join(f"- `{own.__name__}`: {prose(own).splitlines()[0]}" for own in errors))
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(reference())
