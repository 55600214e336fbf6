"""The review page: server-rendered views over the same use cases as the API."""

import re

from flask import Flask, Response, render_template, request

from modelblame.contract.figures import figure
from modelblame.contract.resources import Problem
from modelblame.data.tables.excerpts import is_image
from modelblame.reporting import wording
from modelblame.reporting.verdicts import verdict_on
from modelblame_service.domain.bugs.access import MOST_COUNTED
from modelblame_service.settings import Settings
from modelblame_service.web.pages import (  # noqa: F401 - importing a module declares its pages
    bugs,
    catalogue,
    completions,
    decisions,
    diagnoses,
    fixes,
    models,
    pictures,
    reports,
    sign_in,
    team,
    traffic,
)
from modelblame_service.web.pages.routing import (
    by_script,
    form_fields,
    here,
    own_path,
    pages,
    protect,
)


def install(app: Flask, admin_token: str, settings: Settings) -> None:
    sign_in.configure(app, admin_token, settings)
    app.jinja_env.globals |= {"wording": wording, "form_fields": form_fields, "here": here}
    app.jinja_env.globals |= {"verdict_on": verdict_on, "most_counted": MOST_COUNTED}
    app.jinja_env.globals |= {"is_deleted": team.is_deleted}
    app.jinja_env.globals |= {"turns_of": completions.turns_of, "texts_of": completions.texts_of}
    app.jinja_env.filters |= {
        "cell": wording.cell,
        "figure": figure,
        "text": completions.as_text,
        "with_words": completions.with_words,
        "whole": "{:,}".format,
    }
    app.jinja_env.tests |= {"image": is_image}
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.register_blueprint(pages)


def wanted() -> bool:
    """Whether a person, and not a program, made this request."""
    lost = request.url_rule is None and not request.path.startswith("/v1")
    browser = "text/html" in request.accept_mimetypes.values()
    return not by_script() and (request.blueprint == pages.name or (lost and browser))


def show_problem(problem: Problem) -> Response:
    came_from = re.sub("^https?://[^/]*", "", request.referrer or "")
    back = own_path(came_from, "") if came_from != here() else ""
    content = render_template("problem.html", problem=problem, back=back)
    return protect(Response(content, problem.status))
