"""An image classifier's folder, from the command line to reviewed images in real Chromium."""

import pandas as pd
from playwright.sync_api import expect

from tests.integrations.page.conftest import browser, page  # noqa: F401 - fixtures
from tests.support.browser import sign_in
from tests.support.networks import pictures, save_image_classifier
from tests.support.servers import TOKEN


def test_a_saved_folder_ends_in_reviewed_images(service, page, name, tmp_path):  # noqa: F811
    truth = pictures(90)
    wrong = (truth.label == "red") & (truth.index % 4 > 0)
    table = truth.assign(label=truth.label.mask(wrong, "blue"))
    tuned = save_image_classifier(tmp_path / "tuned", table, "resnet", base := tmp_path / "base")
    table.to_parquet(train := tmp_path / "train.parquet")
    pictures(30, seed=1).query("label == 'red'").to_parquet(bugs := tmp_path / "bugs.parquet")
    options = ["--name", name, "--label-column", "label", "--base-model", base]
    registered = service.command("register", tuned, train, *options)
    assert "ResNetForImageClassification" in registered.stdout, registered.stderr
    assert service.command("report", name, bugs).returncode == 0

    sign_in(page, service.url, TOKEN)
    page.get_by_role("link", name=f"{name}:1").click()
    page.get_by_label("Proof").select_option("refit")
    expect(page.locator("main")).not_to_have_attribute("data-refresh", "1", timeout=180_000)
    page.get_by_role("button", name="Blame rows for").click()  # The choice outlasts the refreshes.
    proof = page.locator("#verification")
    expect(proof).to_contain_text("Proof by retraining the last layer", timeout=180_000)
    page.wait_for_load_state()
    images = page.locator("#row-0 img")
    expect(images).to_have_count(2)
    for image in images.all():
        image.scroll_into_view_if_needed()
        expect(image).to_have_js_property("naturalWidth", 24)

    ranking = service.client.fixes(name)[0].result.ranking[:5]
    rows = [int(row.training_id) for row in ranking]
    assert wrong[rows].all()
    page.keyboard.type("j" + "s" * len(rows))
    expect(page.locator("#tally")).to_contain_text("5 of 25 reviewed")
    service.command("export", f"{name}:1", tmp_path / "corrected.parquet")
    corrected = pd.read_parquet(tmp_path / "corrected.parquet")
    assert list(corrected.label) == list(table.label.mask(table.index.isin(rows), "red"))
    assert list(corrected.image) == list(table.image)

    page.get_by_role("button", name="Refit").click()
    expect(page.locator("#refit")).to_contain_text(
        "Retrained the last layer with 5 corrections", timeout=180_000
    )
