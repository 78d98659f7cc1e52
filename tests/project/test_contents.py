"""Batches and questions can be renamed, and what is removed leaves the file."""

import json

import pytest
from tiny import read_csv, write_csv

from handful import HandfulError, Project


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "p.handful")
    made.add([{"text": "zinc tin", "label": "metal"}, {"text": "oar keel"}], name="march")
    return made


def add_mistake(project):
    project.add([{"text": "SALARY list", "label": "PAYROLL", "BANK": "IBAN 7"}], name="PRIVATE")


def holds_mistake(project):
    content = project.path.read_bytes()
    return [
        word for word in (b"SALARY", b"PAYROLL", b"BANK", b"IBAN", b"PRIVATE") if word in content
    ]


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
@pytest.mark.parametrize("remove", [Project.undo, lambda project: project.remove_batch("private")])
def test_a_mistaken_batch_leaves_the_file(remove, project):
    before = [row | {"handful_row": ""} for row in project.export()]
    add_mistake(project)
    assert len(holds_mistake(project)) == 5
    remove(project)
    assert holds_mistake(project) == []
    assert [row | {"handful_row": ""} for row in project.export()] == before


def test_a_question_leaves_with_its_labels(project):
    project.add([{"text": "zinc tin", "HEALTH": "ASTHMA"}], label_column="HEALTH")
    assert project.contents().questions == {"label": 1, "HEALTH": 1}
    project.remove_question("health")
    assert project.contents().questions == {"label": 1}
    assert not any(word in project.path.read_bytes() for word in (b"HEALTH", b"ASTHMA"))
    with pytest.raises(HandfulError, match="only question"):
        project.remove_question("label")


def test_a_batch_from_python_keeps_its_whole_name(project):
    names = ["2026.01", "2026.02", "Q1/2026"]
    for name in names:
        project.add([{"text": f"A row of {name}"}], name=name)
    assert [*project.contents().batches] == ["march", *names]


def test_a_sheet_with_a_questions_former_name_is_still_read(project, tmp_path):
    project.export(path := tmp_path / "out.csv")
    project.rename_question("label", "topic")
    project.rename_batch("march", "Q1")
    first, second = read_csv(path)
    write_csv(path, [[*first], first.values(), (second | {"label": "metal"}).values()])
    project.add(path)
    assert [(row["topic"], row["batch"]) for row in project.export()] == [("metal", "Q1")] * 2
    assert project.contents().questions == {"topic": 2}


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
def test_the_command_erases_labels_only_when_told_to(project, handful):
    add_mistake(project)
    refused = handful("project", project.path, "--remove-batch", "PRIVATE")
    assert (refused.status, "erase 1 label" in refused.err) == (2, True)
    assert "march, PRIVATE" in handful("project", project.path, "--remove-batch", "april").err
    assert "has it" in handful("project", project.path, "--rename-batch", "march", "private").err
    assert len(holds_mistake(project)) == 5
    ended = handful("project", project.path, "--remove-batch", "PRIVATE", "--yes", "--json")
    assert json.loads(ended.out) == {"batches": {"march": 2}, "questions": {"label": 1}}
