"""Tests of the built wheel, and of the examples and links in the docs."""

import ast
import json
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from pptx import Presentation

from handful.actions.example import example_table

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def installed(python, wheel):
    return lambda *arguments: python(*arguments, **wheel)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("command-line", "python", "deployment", "engineer")),
    ],
)
def test_the_examples_run_from_the_wheel(page, installed, wheel, handful, tmp_path):
    """Only the README's commands get a new process each, because each start takes seconds."""
    assert wheel["PYTHONPATH"] in installed("-c", "import handful; print(handful.__file__)").out
    pd.read_csv(ROOT / "examples" / "tickets.csv").to_excel(tmp_path / "tickets.xlsx", index=False)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = re.findall(r"^ *(handful (?!label).*)", "".join(blocks(page, "sh")), re.MULTILINE)
    programs = [code for code in blocks(page, "python") if "print(" in code]
    assert commands or programs
    for command in commands:
        words = shlex.split(command, comments=True)
        ended = installed("-m", *words) if page == "README.md" else handful(*words[1:])
        assert ended.status == 0, (command, ended.err)
        if "labelled.xlsx" in command:
            assert pd.read_excel(tmp_path / "labelled.xlsx")["prediction"].count() == 200
    for code in programs:
        assert installed("-c", code).out.splitlines() == re.findall(r"print.*# (.*)", code)


def test_the_page_on_counting_goes_from_a_raw_export_to_a_chart(handful, tmp_path):
    rows = pd.read_csv(ROOT / "examples" / "tickets-answers.csv")
    truth = rows.pop("label")
    rows.to_excel(tmp_path / "raw.xlsx", index=False)
    for command in "".join(blocks("docs/counting.md", "sh")).splitlines():
        ended = handful(*shlex.split(command, comments=True)[1:])
        assert ended.status == 0, (command, ended.err)
        if "discover" in command:
            groups = pd.read_excel(tmp_path / "labels.xlsx")
            groups["label"] = groups["example_1"].map(dict(zip(rows["body"], truth, strict=True)))
            groups.to_excel(tmp_path / "labels.xlsx", index=False)
        if "audit" in command:
            sheet = pd.read_excel(tmp_path / "sheet.xlsx")
            sheet["label"] = truth.where(sheet["audit"] == "sample")
            sheet.to_excel(tmp_path / "sheet.xlsx", index=False)
    assert (tmp_path / "counts.png").read_bytes().startswith(b"\x89PNG")
    months = pd.read_excel(tmp_path / "months.xlsx")
    assert months["estimate"].sum() == pytest.approx(len(rows), abs=1)
    assert (months["low"] < months["high"]).any()
    assert "60 rows were drawn at random" in (tmp_path / "sheet-findings.html").read_text("utf-8")


def test_the_analysts_guide_goes_from_the_example_to_slides(handful):
    truth = example_table(labelled=1200)
    for command in blocks("docs/analyst.md", "sh")[-1].splitlines():
        ended = handful(*shlex.split(command)[1:])
        assert ended.status == 0, (command, ended.err)
        if "audit" in command:
            book = openpyxl.load_workbook("reviews.xlsx")
            heading, *lines = book.active
            names = [cell.value for cell in heading]
            for line, row in zip(lines, truth.rows, strict=True):
                if line[names.index("audit")].value == "sample":
                    line[names.index("label")].value = str(row.cells[truth.columns.index("label")])
            book.save("reviews.xlsx")
    assert "Complaints about “Noise”" in Presentation("deck.pptx").slides[0].shapes.title.text
    assert "uncorrected" not in ended.out


def test_the_page_on_projects_goes_through_two_months_with_a_colleague(handful):
    rows = pd.read_csv(ROOT / "examples" / "tickets-answers.csv")[["body", "label"]]
    truth, rows["id"] = rows.pop("label"), rows.index
    rows[:100].to_excel("january.xlsx", index=False)
    rows[90:].to_excel("february.xlsx", index=False)
    pd.DataFrame({"label": truth.unique()}).to_excel("codebook.xlsx", index=False)
    for command in "".join(blocks("docs/projects.md", "sh")).splitlines():
        words = shlex.split(command, comments=True)
        ended = handful(*words[1:])
        assert ended.status == 0, (command, ended.err)
        if words[1] in ("suggest", "audit", "agree"):
            book = openpyxl.load_workbook(words[-1])
            heading, *lines = book.active
            names = [cell.value for cell in heading]
            for at, line in enumerate(lines):
                label = truth[line[names.index("id")].value]
                if "anna" in command and at == 0:
                    label = "unsure"  # The colleague disagrees on one row.
                line[names.index("label")].value = label
            book.save(words[-1])
    counts = json.loads(handful("count", "work.handful", "--by", "batch", "--json").out)
    assert (counts["groups"], counts["audited"]) == ({"Feb": 70, "january": 100}, 120)
    assert "by batch" in Path("work-findings.html").read_text("utf-8")


def test_no_private_module_of_another_library_is_imported():
    names = []
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names += [f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names]
    assert "numpy.typing.NDArray" in names
    assert not [name for name in names if re.search(r"(^|\.)_", name)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_in_the_docs_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
