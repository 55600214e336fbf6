"""The specification, and a page that shows it with local assets."""

from importlib.resources import files
from typing import Any, cast

import yaml
from flask import Blueprint, current_app
from flask_openapi import OpenAPI

_ASSETS = files("flask_openapi_swagger") / "templates" / "swagger"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>modelblame API</title>
<link rel="icon" href="/docs/assets/images/swagger.svg">
<link rel="stylesheet" href="/docs/assets/css/swagger-ui.css">
<style>
  #api .info .title small, #api .opblock-summary-method { background: #3b4151 }
  #api .info a, #api .info .url, #api .btn.authorize { color: #0b62b0 }
  #api .json-schema-2020-12-expand-deep-button { color: #3b4151 }
</style>
<div id="api"></div>
<script src="/docs/assets/js/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: "/openapi.json", dom_id: "#api", validatorUrl: null})</script>
</html>
"""

pages = Blueprint("docs", __name__, static_folder=str(_ASSETS), static_url_path="/docs/assets")


def as_yaml(app: OpenAPI) -> str:
    class Plain(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    return yaml.dump(app.api_doc, Dumper=Plain, sort_keys=True, width=100, allow_unicode=True)


@pages.get("/openapi.json")
def specification() -> dict[str, Any]:
    return cast(OpenAPI, current_app).api_doc


@pages.get("/docs")
def page() -> str:
    return _PAGE
