"""The manual names everything that exists, and its examples are valid."""

import json
import re

import pytest
import typer

from pipeline_assets.cli.main import app
from pipeline_assets.sources.json_schema import json_schema


@pytest.fixture(scope="module")
def pages(checkout):
    return {
        path: path.read_text()
        for path in (
            checkout / "README.md",
            checkout / "CONTRIBUTING.md",
            *checkout.glob("docs/*.md"),
        )
    }


def test_every_command_and_option_is_documented(pages):
    manual = "\n".join(pages.values())
    for name, command in typer.main.get_command(app).commands.items():
        assert f"pipeline {name}" in manual
        options = [
            option for param in command.params for option in param.opts if option[:2] == "--"
        ]
        assert [option for option in options if option not in manual] == []


def test_every_source_key_is_documented(pages):
    manual, schema = "\n".join(pages.values()), json.loads(json_schema())
    keys = {
        key for model in (schema, *schema["$defs"].values()) for key in model.get("properties", ())
    }
    assert [key for key in keys if not re.search(rf"[`.]{key}`|\b{key}:", manual)] == []


def test_every_whole_source_in_the_manual_is_valid(pages, folder):
    folder.write("watchlist.csv", "url,our sku\nhttps://shop.example/,1")
    folder.write("terms.csv", "term\ntea")
    folder.write("spider.py", "def more(response): ...")
    blocks = (
        block for text in pages.values() for block in re.findall(r"```yaml\n(.*?)```", text, re.S)
    )
    whole = [block for block in blocks if re.search("^start:", block, re.M) and "fields:" in block]
    for number, block in enumerate(whole):
        folder.add_source(block, f"example{number}")
    assert folder.cli("check").out.count(": ok") == len(whole) > 4


def test_every_relative_link_leads_somewhere(pages):
    for path, text in pages.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), f"{path.name}: {target}"
            headings = re.findall(r"^#+ (.*)", pages.get(linked, ""), re.M)
            anchors = {
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            }
            assert not anchor or anchor in anchors, f"{path.name}: {target}#{anchor}"
