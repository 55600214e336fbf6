"""Everything that outside programs may rely on, a line each.

python -m tests.compatibility.surface > tests/compatibility/surface.txt
"""

import inspect

import click

import modelblame
from modelblame_service.cli import main
from modelblame_service.settings import Settings
from modelblame_service.web.app import describe_api


def routes(specification):
    for path, methods in specification["paths"].items():
        for method, operation in methods.items():
            names = [p["name"] for p in operation.get("parameters", []) if p["in"] == "query"]
            yield f"route {method.upper()} {path} as {operation.get('x-role', 'anyone')}"
            yield from (f"route {method.upper()} {path}?{name}" for name in names)
    for name, schema in specification["components"]["schemas"].items():
        yield from (f"field {name}.{field}" for field in schema.get("properties", ()))


def commands(command, words):
    yield f"command {words}"
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    yield from (f"command {words} {place}:{p.name}" for place, p in enumerate(arguments))
    for option in (p for p in command.params if p not in arguments):
        if not option.hidden:
            yield from (f"command {words} {flag}" for flag in option.opts + option.secondary_opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{words} {name}")


def python_names():
    for name in modelblame.__all__:
        thing = getattr(modelblame, name)
        members = {
            f"{name}.{key}": member
            for key, member in inspect.getmembers(thing)
            if key[0] != "_" and (inspect.isfunction(member) or isinstance(member, property))
        }
        members[name] = thing.__init__ if inspect.isclass(thing) else thing
        for path, member in members.items():
            yield f"python {path}"
            if inspect.isfunction(member):
                yield from (f"python {path}({argument})" for argument in arguments_of(member))


def arguments_of(function):
    """`name` may be given, and `name=` may be left out."""
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        name = f"{place}:{p.name}" if p.kind is p.POSITIONAL_OR_KEYWORD else p.name
        if p.name != "self":
            yield from [name] if p.default is p.empty else [name, f"{name}="]


def surface():
    settings = (f"setting MODELBLAME_{name.upper()}" for name in Settings.model_fields)
    parts = routes(describe_api().api_doc), commands(main, "modelblame"), python_names(), settings
    return sorted({line for part in parts for line in part})


if __name__ == "__main__":
    print("\n".join(surface()))
