"""The manual says what the product does."""

import re
import runpy
import shlex
import shutil

import polars as pl
import pytest
from mill import ROOT, tickets

from pipeline.models import frozen
from pipeline.models.kinds import KINDS, kind_named
from pipeline.read.formats import FORMATS
from pipeline.settings import Settings

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL
    )


def test_the_references_are_fresh():
    for page, write in runpy.run_path(str(DOCS / "generate.py"))["PAGES"].items():
        assert (DOCS / page).read_text(encoding="utf-8") == write(), "run: python docs/generate.py"


@pytest.mark.parametrize("page", ["tutorial.md", "models.md", "trust.md", "operations.md"])
def test_every_command_on_a_page_runs(mill, page):
    shutil.copytree(ROOT / "pipeline" / "demo", mill.folder, dirs_exist_ok=True)
    if page != "tutorial.md":
        mill("load", "support", "tickets.csv")
        mill("train", "support")
        mill("score", "support", "tonight.csv")
    lines = "".join(blocks(page, "sh")).splitlines()
    assert lines
    for line in lines:
        command, _, target = line.partition(" > ")
        result = mill(*shlex.split(command)[1:])
        if target:
            mill.file(target, result.out)


def test_the_way_from_no_labels_runs(mill, tiny_onnx, monkeypatch):
    monkeypatch.setattr(frozen, "ENGLISH_ONNX", str(tiny_onnx))
    mill.file("classes.csv", blocks("labelling.md", "text")[0])
    mill.night("texts.csv", 300, 1)
    mill.night("tonight.csv", 30, 2)
    for line in "".join(blocks("labelling.md", "sh")).splitlines():
        if line.startswith("labelmill label"):  # In place of a person.
            keys = pl.read_excel("review.xlsx", columns=["key", "text"])
            labels = keys["text"].replace_strict(dict(tickets(300, 1))).alias("label")
            keys.with_columns(labels).write_excel("review.xlsx")
            line += " --new-classes"
        mill(*shlex.split(line)[1:])
    assert mill.count("predictions") == 130


@pytest.mark.parametrize("page", ["python.md", "../README.md"])
def test_every_python_example_runs(mill, page):
    shutil.copytree(ROOT / "pipeline" / "demo", mill.folder, dirs_exist_ok=True)
    names = {}
    for example in blocks(page, "python"):
        exec(example, names)
    assert names["scored"]["predicted"].count() > 5


def test_every_useful_query_finds_rows(trained):
    trained("score", "t", trained.night("a.csv", 30, 2), "--top", 2)
    trained("train", "t", "--set", "max_terms=3")
    trained("score", "t", "--model", 2)
    queries = [query.replace("2027-", "2999-") for query in blocks("sql.md", "sql")]
    assert queries
    assert [query for query in queries if not trained.rows(query)] == []


def test_every_setting_kind_and_format_is_described():
    options = {name for kind in KINDS for name in kind_named(kind).Options.__struct_fields__}
    names = {*Settings.__struct_fields__, *options, *KINDS} - {"options"}
    for pages, wanted in ((["models.md", "encoders.md"], names), (["input.md"], FORMATS)):
        text = "".join((DOCS / page).read_text(encoding="utf-8") for page in pages)
        assert [name for name in wanted if f"`{name}`" not in text] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for path, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    page,
                    anchor,
                )
