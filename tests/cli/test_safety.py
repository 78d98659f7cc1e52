"""Tests that no file or label is lost, whatever happens to a command."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, product
from pathlib import Path

import openpyxl
import pytest
from tiny import read_csv, tiny_rows, write_csv, write_jsonl

from handful.learning.load import load_model

MODEL = Path(__file__).parents[1] / "storage" / "models" / "v1-instant"
ROWS = [["text", "label"], *zip(*tiny_rows(3), strict=True), ["keel oar mast", "Unsorted"]]
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX processes and devices")


@pytest.fixture
def large(tmp_path):
    words = ("".join(letters) for letters in islice(product("abcdefghi", repeat=4), 5000))
    return write_csv(tmp_path / "large.csv", [["text"], *([f"oar {word}"] for word in words)])


def test_the_correction_loop_works_in_excel(handful, tmp_path):
    write_csv(tmp_path / "a.csv", ROWS)
    options = ["-o", "out.xlsx", "--encoder", MODEL, "--ignore-label", "unsorted"]
    handful("classify", "a.csv", *options)
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [book.active[f"{column}11"].value for column in "BCE"] == ["Unsorted", "boat", "model"]
    book.active["B11"] = "Metal"
    book.save(tmp_path / "out.xlsx")
    assert handful("classify", "out.xlsx", *options).status == 0
    last = [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[11]]
    assert last[:-1] == ["keel oar mast", "Metal", "metal", 1, "given"]


def test_the_inputs_separator_is_kept_and_its_title_when_it_is_written_over(handful, tmp_path):
    sheet = write_csv(tmp_path / "a.csv", [["March"], *ROWS], delimiter=";")
    for output in ("b.csv", "a.csv"):
        handful("classify", sheet, "-o", output, "--encoder", MODEL, "--clean", "email")
    assert len(read_csv(tmp_path / "b.csv", delimiter=";")) == 10
    assert sheet.read_text() == "March\n" + (tmp_path / "b.csv").read_text()


def test_classify_encodes_no_text_twice_and_a_pool_is_sampled(
    handful, large, monkeypatch, texts_read
):
    monkeypatch.setattr("handful.learning.reading.LARGEST_POOL", 100)
    examples = write_csv(large.with_name("a.csv"), ROWS)
    options = ["--precision", "float32", "--encoder", MODEL]
    handful("classify", examples, large, *options)
    assert len(texts_read) == len(set(texts_read)) > 5000
    assert (
        "100 unlabelled" in handful("fit", examples, "--unlabelled", large, "-o", "m", *options).err
    )


@posix
@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_failed_write_leaves_the_input_whole(extension, fault, handful, python, large, tmp_path):
    path = tmp_path / f"out.{extension}"
    handful("predict", MODEL, large, "-o", path)
    before = path.read_bytes()
    # Past this size the system either kills the process or fails the write, as a full disk does.
    script = f"""import resource, signal
from handful.cli.app import main
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if fault == "kill" else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
main()"""
    ended = python("-B", "-c", script, "predict", MODEL, path, "-o", path, "--top-k", 2)
    assert ended.status == (-signal.SIGXFSZ if fault == "kill" else 2)
    assert "Traceback" not in ended.err
    assert path.read_bytes() == before


@posix
def test_a_closed_pipe_ends_quietly(large):
    command = [sys.executable, "-m", "handful", "predict", MODEL, large]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"text,prediction")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


@posix
@pytest.mark.parametrize("form", ["csv", "jsonl", "table"])
def test_control_characters_never_reach_a_terminal(form, tmp_path):
    sheet = write_csv(tmp_path / "a.csv", [["text", "n\x1b]0;"], ["oar\x1b]0;x\x07\x9b", ""]])
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "handful", "predict", MODEL, sheet, "--format", form]
    subprocess.run(command, stdout=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert "oar" in shown
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x9b"))


def test_the_output_never_takes_the_place_of_examples_or_a_model(handful, tiny_encoder, tmp_path):
    examples = write_jsonl(tmp_path / "examples.jsonl", *tiny_rows(2))
    before, texts = examples.read_text(), write_jsonl(tmp_path / "texts.jsonl", ["tin"])
    handful("fit", examples, "-o", "model", "--encoder", tiny_encoder)
    assert "would damage" in handful("classify", examples, texts, "-o", examples).err
    assert "would damage" in handful("predict", "model", texts, "-o", "model/examples.jsonl").err
    assert (examples.read_text(), handful("predict", "model", texts).status) == (before, 0)


@posix
@pytest.mark.parametrize("place", ["out.csv", "."])
def test_a_read_only_output_is_refused_before_any_work(place, handful, large, tmp_path, texts_read):
    (tmp_path / "out.csv").write_text("mine")
    (tmp_path / place).chmod(0o555)
    assert "read-only" in handful("predict", MODEL, large, "-o", "out.csv").err
    assert not texts_read


@posix
def test_a_terminated_write_leaves_no_draft(large, tmp_path):
    write_csv(large, [["text"], *([f"oar {n}"] for n in range(200_000))])
    (tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "handful", "predict", MODEL, large, "-o", tmp_path / "a.xlsx"]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path / "scratch")}) as run:
        while run.poll() is None and not any((tmp_path / "scratch").glob("*/tmp*")):
            time.sleep(0.02)
        run.terminate()
    assert run.returncode == 143
    assert {path.name for path in tmp_path.rglob("*")} == {"large.csv", "scratch"}


def test_a_write_removes_its_own_abandoned_drafts_and_no_others(handful, tmp_path):
    texts = write_jsonl(tmp_path / "texts.jsonl", ["tin"])
    model = shutil.copytree(MODEL, tmp_path / "model")
    old_file, unrelated, fresh, old_folder = (
        tmp_path / f".{name}.handful-draft-{at:08x}"
        for at, name in enumerate(["a[1].csv", "a1.csv", "a[1].csv", "model"])
    )
    shutil.copytree(MODEL, old_folder)
    for draft in (old_file, unrelated, fresh):
        draft.touch()
    for draft in (old_file, unrelated, old_folder):
        os.utime(draft, (0, 0))
    handful("predict", model, texts, "-o", "a[1].csv")
    handful("update", model, "--rename", "boat", "ship")
    assert {*tmp_path.glob(".*draft*")} == {unrelated, fresh}


@posix
def test_two_updates_at_once_both_apply_and_modes_and_notes_stay(python, handful, tmp_path):
    model = shutil.copytree(MODEL, tmp_path / "model")
    model.chmod(0o700)
    (model / "examples.jsonl").chmod(0o600)
    update = partial(python, "-m", "handful", "update", model, "--rename")
    with ThreadPoolExecutor() as threads:
        assert not any(
            run.status for run in threads.map(update, ["boat", "metal"], ["ship", "ore"])
        )
    assert load_model(model).labels == ("fruit", "ore", "ship")
    modes = [path.stat().st_mode & 0o777 for path in (model, model / "examples.jsonl")]
    assert modes == [0o700, 0o600]
    (model / "encoder" / "NOTES.txt").write_text("mine")
    assert "encoder/NOTES.txt" in handful("update", model, "--remove", "ore").err


def test_texts_that_are_all_alike_get_one_message(handful, tmp_path):
    for texts, message in ((["oar", "oar"], "--text-column"), (["oar", "OAR"], "all alike")):
        write_csv(
            tmp_path / "a.csv", [["text", "label"], *zip(texts, "ab", strict=True), ["tin", ""]]
        )
        ended = handful("classify", "a.csv", "--encoder", MODEL)
        assert (ended.status, message in ended.err) == (2, True)
