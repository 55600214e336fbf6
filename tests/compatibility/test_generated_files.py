"""Files that must keep step with the code."""

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from modelblame_service.settings import Settings
from modelblame_service.store.database import Database
from modelblame_service.store.search import TRIGRAMS
from modelblame_service.store.tables import Record
from modelblame_service.web.api.docs import as_yaml
from modelblame_service.web.app import describe_api
from tests.compatibility.reference import reference
from tests.support.servers import ROOT


def test_openapi_yaml_is_current():
    current = as_yaml(describe_api()) == (ROOT / "openapi.yaml").read_text()
    assert current, "Run: modelblame openapi > openapi.yaml"


def test_the_docs_page_and_its_assets_need_no_token(service):
    for path in ("/docs", "/docs/assets/js/swagger-ui-bundle.js", "/openapi.json", "/healthz"):
        assert service.http.get(path, headers={"Authorization": ""}).status_code == 200
    assert service.get("/openapi.json")["openapi"] == "3.1.0"


def test_the_migrations_build_the_schema(tmp_path):
    (database := Database(tmp_path / "new.db")).migrate()
    with database.engine.connect() as connection:
        declared = {"include_name": lambda name, *_: not str(name).startswith(TRIGRAMS)}
        context = MigrationContext.configure(connection, opts=declared)
        assert compare_metadata(context, Record.metadata) == []


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


def test_the_reference_is_current():
    current = f"{reference()}\n" == (ROOT / "docs/reference.md").read_text()
    assert current, "Run: python -m tests.compatibility.reference > docs/reference.md"
