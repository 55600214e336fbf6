"""Declare a route once: its role, its body and its answers, for Flask and for the specification."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from inspect import signature
from typing import Any, Literal, TypeVar

from flask import Response
from flask_openapi import APIBlueprint
from flask_openapi.models.schema import Schema
from pydantic import BaseModel, Field, create_model
from werkzeug.routing import BaseConverter

from modelblame.contract.resources import Role
from modelblame_service.domain.access.visibility import resource_for
from modelblame_service.settings import Settings
from modelblame_service.store.pages import Page
from modelblame_service.web.context import known_caller

Signed = Callable[[Settings, Mapping[str, str], bytes], bool]
F = TypeVar("F", bound=Callable[..., Any])

_PROBLEM = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
# gunicorn gives these answers itself, before the application sees the request.
_LONG_HEAD: dict[int, Any] = {code: {"content": {"text/html": {}}} for code in (414, 431)}


@dataclass(frozen=True)
class Policy:
    """What is checked before a route runs. A `role` of None needs no token."""

    role: Role | None
    takes: Literal["json", "optional json", "form", "json or form"] | None
    #: A hook's other way in, for a sender that holds no token.
    signed: Signed | None = None


class TextConverter(BaseConverter):
    """The rest of a path, whatever it holds: a first slash, two in a row, or a newline."""

    regex = r"[\s\S]+"
    part_isolating = False


class Routes(APIBlueprint):
    def __init__(self, name: str, prefix: str = "/v1") -> None:
        super().__init__(name, __name__, url_prefix=prefix, abp_tags=[{"name": name}])

    def on(
        self,
        method: str,
        rule: str,
        role: Role | None,
        answers: Mapping[int, Any],
        name: str | None = None,
        summary: str | None = None,
        signed: Signed | None = None,
        optional: type[BaseModel] | None = None,
        either: tuple[type[BaseModel], type[BaseModel]] | None = None,
    ) -> Callable[[F], F]:
        """The function's docstring is the route's summary, and its name the operation's id.

        It returns a resource, a `Page` of them, None for no content, or a response of its own.
        `optional` is a JSON body that may be left out, which the function must parse itself.
        So must it parse `either`: a JSON body, and a form that may come in its place.
        """

        def declare(function: F) -> F:
            parameters = signature(function).parameters
            takes = "json" if "body" in parameters else "form" if "form" in parameters else None
            takes = "optional json" if optional else "json or form" if either else takes
            extensions: dict[str, Any] = {"x-role": role} if role else {}
            if optional is not None:
                content = {"application/json": {"schema": optional.model_json_schema()}}
                extensions["requestBody"] = {"required": False, "content": content}
            if either is not None:
                kinds = zip(("application/json", "multipart/form-data"), either, strict=True)
                content = {kind: {"schema": self._described(body)} for kind, body in kinds}
                extensions["requestBody"] = {"required": True, "content": content}
            function.policy = Policy(role, takes, signed)  # type: ignore[attr-defined, arg-type]
            function.__name__ = name or function.__name__
            refusals = (
                [422, 503] if role is None else [400, 401, 403, 404, 409, 413, 415, 422, 502, 503]
            )
            problems = {code: {"content": _PROBLEM} for code in refusals}
            [status] = answers

            @wraps(function)
            def view(**arguments: Any) -> Any:
                return _as_response(function(**arguments), status)

            getattr(self, method.lower())(
                rule,
                summary=summary,
                operation_id=function.__name__,
                security=[] if role is None else [{"bearer": []}],
                openapi_extensions=extensions or None,
                responses={**problems, **_LONG_HEAD, **answers},
            )(view)
            return function

        return declare

    def _described(self, body: type[BaseModel]) -> dict[str, str]:
        """Add a body's schema to the specification, and return a reference to it."""
        reference = "#/components/schemas/{model}"
        schema = body.model_json_schema(ref_template=reference)
        for name, own in {**schema.pop("$defs", {}), body.__name__: schema}.items():
            self.components_schemas[name] = Schema(**own)
        return {"$ref": reference.format(model=body.__name__)}


@cache
def page_model(item: type[BaseModel]) -> type[BaseModel]:
    items: Any = list.__class_getitem__(item)
    counted = "How many items the whole list has. Only bugs are counted, and of a search, 1,000."
    return create_model(
        f"{item.__name__}Page",
        items=(items, ...),
        next=(str | None, ...),
        previous=(str | None, ...),
        total=(int | None, Field(description=counted)),
    )


def as_json(
    resource: BaseModel, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    content = resource_for(known_caller(), resource).model_dump_json()
    return Response(content, status, headers, content_type="application/json")


def _as_response(found: Any, status: int) -> Any:
    if isinstance(found, BaseModel):
        return as_json(found, status)
    if isinstance(found, Page):
        items = [resource_for(known_caller(), item).model_dump(mode="json") for item in found.items]
        return vars(found.with_items(items)), status
    if found is None:
        found = Response(status=status)
        del found.headers["Content-Type"]
    return found
