import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from behaviour import behaviour
from platformdirs import user_data_path
from safetensors.numpy import load_file
from tiny import tiny_rows, write_csv, write_jsonl

from handful import Classifier, HandfulError
from handful.core.embedded import text_key
from handful.storage.manifest import write_manifest
from handful.storage.previous import keep_previous
from handful.workbench.recent import project_key
from handful.workbench.tuned_store import TunedStore

RELEASED = Path(__file__).parent / "models"
NAMES = sorted(path.stem for path in RELEASED.glob("*.json"))
TEXTS, LABELS = tiny_rows(3)
FILES = ["examples.jsonl", "encoder/model.safetensors", "scorer/weights.safetensors"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED / "v1-instant", tmp_path / "model")


@pytest.mark.parametrize("name", NAMES)
def test_a_model_of_each_released_format_gives_its_recorded_answers(name, tmp_path):
    recorded = json.loads((RELEASED / f"{name}.json").read_text())
    Classifier.load(RELEASED / name).save(tmp_path / "again")
    for model in map(Classifier.load, [RELEASED / name, tmp_path / "again"]):
        assert model.classes_.tolist() == recorded["labels"]
        probabilities = model.predict_proba(recorded["texts"])
        # Processors differ in the last bits, and rounding to int8 can magnify that.
        tolerance = 1e-2 if "int8" in name else 1e-4
        expected = np.array(recorded["probabilities"])
        if model.balance_:  # which a text that says nothing gets in the place of equal shares
            expected[np.array(recorded["sources"]) == "blank"] = [*model.balance_.values()]
        np.testing.assert_allclose(probabilities, expected, atol=tolerance)
        answers = model.predict_details(recorded["texts"], abstain=True)
        assert [answer.source for answer in answers] == recorded["sources"]


def keys_in(value, path=""):
    if not isinstance(value, dict):
        return {path}
    return {key for name, part in value.items() for key in keys_in(part, f"{path}/{name}")}


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("v4")])
def test_the_current_format_is_written_with_the_keys_that_it_was_released_with(name, tmp_path):
    Classifier.load(RELEASED / name).save(tmp_path / name)
    folders = RELEASED / name, tmp_path / name
    released, written = (
        keys_in(json.loads((each / "manifest.json").read_text())) for each in folders
    )
    assert written == released
    for file in (RELEASED / name).rglob("*.safetensors"):
        again = tmp_path / file.relative_to(RELEASED)
        assert load_file(again).keys() == load_file(file).keys()


def leaves(value):
    if isinstance(value, dict | list | tuple):
        parts = value.items() if isinstance(value, dict) else value
        return [leaf for part in parts for leaf in leaves(part)]
    return [value]


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_explains_and_updates_as_its_release_did(name):
    recorded = json.loads((RELEASED / "behaviour" / f"{name}.json").read_text())
    current = behaviour(RELEASED / name)
    for answer, recorded_answer in zip(current["answers"], recorded["answers"], strict=True):
        for later_field in answer.keys() - recorded_answer.keys():
            del answer[later_field]
    if "int8" in name:  # rounding can reorder words and examples that nearly tie
        for answer in (*recorded["answers"], *current["answers"]):
            del answer["explanation"]
    if "updated" in recorded and not name.endswith(("mlman", "protonet")):
        # An update fits today's head, so only the answers to the clear texts must stay.
        for each in (recorded, current):
            each["updated"] = np.argmax(each["updated"][:3], axis=1).tolist()
    tolerance = 2e-2 if "int8" in name else 1e-3
    assert leaves(current) == pytest.approx(leaves(recorded), abs=tolerance)


def test_a_released_pretrained_folder_still_fits_as_it_did():
    recorded = json.loads((RELEASED / "v1-mlman.json").read_text())
    model = Classifier(pretrained=RELEASED / "v1-pretrained").fit(*tiny_rows(1))
    probabilities = model.predict_proba(recorded["texts"])
    np.testing.assert_allclose(probabilities, recorded["probabilities"], atol=1e-4)


@pytest.mark.parametrize("file", [*FILES, "manifest.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda p: p.write_bytes(p.read_bytes()[:-9])])
def test_damage_is_found_at_load_and_named(folder, file, harm):
    harm(folder / file)
    with pytest.raises(HandfulError, match=f"damaged.*{file}"):
        Classifier.load(folder)


def test_a_later_format_asks_for_an_upgrade(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps({**manifest, "format_version": 99}))
    with pytest.raises(HandfulError, match=r"version 99.*Upgrade"):
        Classifier.load(folder)


def test_only_a_model_is_ever_replaced(folder, tmp_path):
    model = Classifier.load(folder)
    model.save(folder)
    for home in (folder, tmp_path):
        (home / "notes.txt").write_text("mine")
        with pytest.raises(HandfulError, match="another path"):
            model.save(home)
        assert (home / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("fault", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_model_and_nothing_else(folder, monkeypatch, fault):
    def fail(*_):
        raise fault

    before = Classifier.load(folder).predict_proba(TEXTS)
    other = Classifier(encoder=folder).fit(TEXTS, LABELS[::-1])
    monkeypatch.setattr("handful.storage.folder.write_manifest", fail)
    with pytest.raises((HandfulError, KeyboardInterrupt)):
        other.save(folder)
    np.testing.assert_array_equal(Classifier.load(folder).predict_proba(TEXTS), before)
    assert [path.name for path in folder.parent.iterdir()] == ["model"]


def test_a_model_holds_its_pool_as_vectors_only(folder):
    Classifier(encoder=folder).fit(TEXTS, LABELS, unlabelled=["a private note"]).save(folder)
    assert not any(b"private" in path.read_bytes() for path in folder.rglob("*.*"))


def test_without_its_examples_a_model_holds_no_text_and_says_what_it_cannot_do(
    handful, tmp_path, tiny_encoder
):
    write_jsonl(
        tmp_path / "rows.jsonl", [*TEXTS, "private zinc", "private pool"], [*LABELS, "metal"]
    )
    write_csv(tmp_path / "about.csv", [["label", "description"], ["boat", "private hull"]])
    how = ["rows.jsonl", "--encoder", tiny_encoder, "--descriptions", "about.csv"]
    handful("fit", *how, "-o", "whole")
    assert (
        "`update` and `report` will not work"
        in handful("fit", *how, "-o", "bare", "--no-examples").err
    )
    for name, holds in (("whole", True), ("bare", False)):
        assert any(b"private" in path.read_bytes() for path in Path(name).rglob("*.*")) == holds
        assert Path(name, "encoder", "memory.safetensors").exists() == holds
    assert (
        handful("predict", "bare", "rows.jsonl").out
        == handful("predict", "whole", "rows.jsonl").out
    )
    assert "none can be shown" in handful("predict", "bare", "--text", "tin", "--explain").err
    for command in (["update", "bare", "--remove", "boat"], ["report", "bare"]):
        assert "saved without them" in handful(*command).err


def test_a_fit_without_examples_leaves_no_vectors_in_the_cache(handful, tmp_path, cache_folder):
    write_jsonl(tmp_path / "rows.jsonl", TEXTS, LABELS)
    how = ["fit", "rows.jsonl", "-o", "model", "--encoder", RELEASED / "v1-instant"]
    assert (handful(*how, "--no-examples").status, cache_folder.exists()) == (0, False)
    assert (handful(*how).status, cache_folder.exists()) == (0, True)


def test_a_model_loads_from_a_zip_file_of_its_folder(folder, tmp_path):
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "model")
    from_zip, expected = (Classifier.load(path).predict_proba(TEXTS) for path in (packed, folder))
    np.testing.assert_array_equal(from_zip, expected)


def resealed(folder, edit=lambda manifest: None):
    """Edit a folder's manifest, and make its checksums fit again."""
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    (folder / "manifest.json").unlink()
    write_manifest(folder, manifest, manifest["format"])
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
@pytest.mark.parametrize("name", ["examples.jsonl", "encoder", "manifest.json"])
def test_a_link_cannot_lead_loading_outside_the_folder(name, folder, tmp_path):
    (folder / name).symlink_to((folder / name).rename(tmp_path / "outside"))
    with pytest.raises(HandfulError, match=f"damaged: {name}"):
        Classifier.load(folder)


@pytest.mark.parametrize(
    "edit",
    [
        lambda manifest: manifest["scorer"].update(kind="os:system"),
        lambda manifest: manifest["labels"].append({"value": "x", "description": None}),
        lambda manifest: manifest["encoder"]["settings"].update(max_tokens="many"),
        lambda manifest: manifest.update(preparation=None),
    ],
)
def test_a_tampered_manifest_is_refused(edit, folder):
    with pytest.raises(HandfulError):
        Classifier.load(resealed(folder, edit))


def test_no_code_in_the_folder_is_run(folder, tmp_path):
    (folder / "encoder" / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "encoder" / "config.json").write_text(json.dumps(config))
    with pytest.raises(HandfulError, match='architecture "own"'):
        Classifier.load(resealed(folder))
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_snapshot_in_the_hubs_cache_loads(folder, tmp_path):
    (tmp_path / "blobs").mkdir()
    snapshot = shutil.move(folder, tmp_path / "snapshots" / "abc")
    for number, file in enumerate([path for path in snapshot.rglob("*") if path.is_file()]):
        file.symlink_to(file.rename(tmp_path / "blobs" / str(number)))
    assert Classifier.load(snapshot).predict(["keel oar mast"]) == ["boat"]


@pytest.mark.parametrize("name", ["v2-pretrained", "v3-pretrained"])
def test_a_pretrained_folder_of_a_later_format_fits_as_it_did(name):
    recorded = json.loads((RELEASED / "behaviour" / f"{name}.json").read_text())
    model = Classifier(pretrained=RELEASED / name).fit(*tiny_rows(1))
    np.testing.assert_allclose(model.predict_proba(TEXTS), recorded, atol=1e-4)


def test_a_saved_model_keeps_its_hints_codes_opening_and_thresholds(tmp_path):
    saved = RELEASED / "v3-teacher"
    Classifier.load(saved).save(tmp_path / "again")
    old, new = (json.loads((p / "manifest.json").read_text()) for p in (saved, tmp_path / "again"))
    assert old["thresholds"]["by_label"]
    assert all(old["preparation"][key] for key in ("codes", "opening_length", "opening_key"))
    for key in ("preparation", "thresholds", "balance", "non_answers"):
        assert old[key].items() <= new[key].items()
    lines = (saved / "examples.jsonl").read_text()
    assert '"teacher": [' in lines
    assert (tmp_path / "again" / "examples.jsonl").read_text() == lines


def test_a_model_of_format_4_keeps_its_context():
    recorded = json.loads((RELEASED / "v4-blocks.json").read_text())
    rows = [{"text": text, "stars": 5} for text in recorded["texts"]]
    probabilities = Classifier.load(RELEASED / "v4-blocks").predict_proba(rows)
    np.testing.assert_allclose(probabilities, recorded["with_five_stars"], atol=1e-4)


def test_a_model_of_format_4_keeps_its_tones_passages_and_columns(tmp_path):
    recorded = json.loads((RELEASED / "v4-tones.json").read_text())
    (model := Classifier.load(RELEASED / "v4-tones")).save(tmp_path / "again")
    answers = model.predict_details(recorded["texts"])
    assert [[answer.tones, answer.passages] for answer in answers] == recorded["details"]
    lines = (RELEASED / "v4-tones" / "examples.jsonl").read_text()
    assert all(f'"{key}":' in lines for key in ("tone", "passage", "columns"))
    assert (tmp_path / "again" / "examples.jsonl").read_text() == lines


def test_a_model_that_the_workbench_tuned_opens_with_its_facts(tmp_path):
    project = tmp_path / "p.handful"
    kept = user_data_path("handful") / "tuned" / f"{project_key(project)}-1"
    shutil.copytree(RELEASED / "v1-tuned-store", kept)
    store = TunedStore(project, 1)
    facts = store.facts(["1b5da470"])
    assert (facts.labelled, sorted(facts.codes)) == (9, [(1, "boat"), (2, "fruit"), (3, "metal")])
    assert facts.held_out[text_key("zinc")].tolist() == [0.1, 0.2, 0.7]
    recorded = json.loads((RELEASED / "v1-cat2vec.json").read_text())
    probabilities = store.load().scores(recorded["texts"][:3]).probabilities
    np.testing.assert_allclose(probabilities, recorded["probabilities"][:3], atol=1e-4)
    (kept / "tuning.json").write_text("{")
    assert store.facts(["1b5da470"]) is None


def test_a_full_disk_stops_an_update_with_one_reason(folder, monkeypatch):
    def fail(source, *_, **__):
        raise OSError(28, "No space left on device", str(source))

    monkeypatch.setattr(shutil, "copyfile", fail)
    with pytest.raises(HandfulError, match=r"previous \(\[Errno 28\] No space left on device\)"):
        keep_previous(folder)
