"""The review page: server-rendered views over the same use cases as the API."""

import re

from flask import Flask, Response, render_template, request

from modelblame.contract.figures import figure
from modelblame.contract.resources import Problem
from modelblame.data.tables.excerpts import is_image
from modelblame.reporting import wording
from modelblame.reporting.origins import name_origin, origin_of
from modelblame.reporting.verdicts import verdict_on
from modelblame_service.domain.bugs.access import MOST_COUNTED
from modelblame_service.settings import Settings
from modelblame_service.web.pages import (  # noqa: F401 - importing a module declares its pages
    bugs,
    catalogue,
    checks,
    commands,
    completions,
    decisions,
    diagnoses,
    fixes,
    models,
    origins,
    pictures,
    reports,
    sign_in,
    team,
    traffic,
)
from modelblame_service.web.pages.messages import in_page_words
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
    app.jinja_env.globals |= {
        "command": commands.command,
        "finds_token": commands.finds_token,
        "holdouts_of": origins.holdouts_of,
        "job_exists": origins.job_exists,
        "name_origin": name_origin,
        "origin_of": origin_of,
        "traffic_query": origins.traffic_query,
        "zip": zip,
    }
    app.jinja_env.filters |= {
        "in_page_words": in_page_words,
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


def reworded(problem: Problem) -> Problem:
    """In the page's words, if a page or its script made the request."""
    if request.blueprint != pages.name:
        return problem
    return problem.model_copy(update={"detail": in_page_words(problem.detail)})


def show_problem(problem: Problem) -> Response:
    came_from = re.sub("^https?://[^/]*", "", request.referrer or "")
    back = own_path(came_from, "") if came_from != here() else ""
    content = render_template("problem.html", problem=problem, back=back)
    return protect(Response(content, problem.status))
