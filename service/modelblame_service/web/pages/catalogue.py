"""The list of names, and of one name's versions."""

from flask import render_template, request

from modelblame_service.domain.bugs import verdicts
from modelblame_service.domain.versions import catalogue
from modelblame_service.store.pages import PageQuery
from modelblame_service.store.tables import ModelRecord
from modelblame_service.web.context import backend
from modelblame_service.web.pages.routing import asked_for, page

_LISTED = 20


@page("GET", "/", "reporter")
def list_models() -> str:
    """A reporter may see it: it quotes no job, and only reviewers get the counts of bugs."""
    browsing, query = asked_for(catalogue.Browsing), asked_for(PageQuery, limit=_LISTED)
    with backend().database.reading() as session:
        if name := request.args.get("name"):
            found = catalogue.versions(session, name, browsing, query)
        else:
            found = catalogue.names(session, browsing, query)
        shown = ModelRecord.key.in_([job.model_key for job in found.items])
        bugs = verdicts.counts_of(session, shown)
        names = [job.model.name for job in found.items]
        versions = catalogue.version_counts(session, names)
        newest = {} if name else catalogue.newest_versions(session, names)
    return render_template(
        "models.html",
        name=name,
        found=found,
        browsing=browsing,
        bugs=bugs,
        versions=versions,
        newest=newest,
    )
