import asyncio
import json
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
from tiny import rated_rows, tiny_rows, write_jsonl

from handful import Classifier, HandfulWarning
from handful.bench.deployed import serving
from handful.core.model import Model
from handful.core.predictions import PredictOptions
from handful.learning.load import load_model
from handful.server.batching import Batcher

MARKUP = "<img src=x onerror=alert(1)>"
KEY = {"Authorization": "Bearer sesame"}


@contextmanager
def client_of(folder, *options):
    with serving(folder, *options) as (process, port):
        address = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
            yield process, client


@pytest.fixture(scope="module")
def client(ticket_model):
    with client_of(ticket_model, "--max-queue", "256") as (_, client):
        yield client


@pytest.fixture(scope="module")
def tiny_model(tiny_encoder, tmp_path_factory):
    texts, labels = tiny_rows(4)
    folder = tmp_path_factory.mktemp("served") / "model"
    Classifier(encoder=tiny_encoder).fit(texts, [y + MARKUP for y in labels]).save(folder)
    return folder


def test_replies_are_the_librarys_predictions(client, ticket_model):
    texts = ["I forgot my password", None, "Jupiter has dozens of moons", "half \ud83d"]
    body = json.dumps({"texts": texts, "top_k": 2, "abstain": True, "explain": True})
    reply = client.post(
        "/predict", content=body, headers={"Content-Type": "application/json"}
    ).json()
    model = Classifier.load(ticket_model)
    expected = model.predict_details(texts, 2, abstain=True)
    for served, local in zip(reply["predictions"], expected, strict=True):
        assert (served["label"], served["source"]) == (local.label, local.source)
        assert served["confidence"] == pytest.approx(local.confidence, abs=1e-3)
    assert reply["predictions"][0]["explanation"]["words"][0][0] == "password"
    assert reply["predictions"][0]["explanation"]["nearest"] == []
    assert reply["model"] == json.loads((ticket_model / "manifest.json").read_text())["id"]
    assert client.get("/labels").json()["labels"] == list(model.classes_)
    assert client.get("/health").json() == {"status": "ok", "model": reply["model"]}
    assert set(client.get("/openapi.json").json()["paths"]) == {
        "/predict",
        "/labels",
        "/health",
        "/metrics",
    }


def test_the_api_page_shows_each_field_and_loads_nothing_from_elsewhere(client):
    page = client.get("/docs").text
    assert all(part in page for part in ("POST /predict", "min_confidence", "list of Prediction"))
    assert "//" not in page
    assert "<script" not in page


@pytest.mark.parametrize(
    ("sent", "status", "message"),
    [
        ({"json": {}}, 422, "give either"),
        ({"json": {"texts": "one"}}, 422, "valid list"),
        ({"json": {"text": "a", "topk": 2}}, 422, "topk"),
        ({"json": {"text": "a", "min_confidence": 80}}, 422, "min_confidence"),
        ({"json": {"texts": [{"text": "a b", "head": "a", "tail": "z"}]}}, 422, "not in the text"),
        ({"content": "{oops"}, 422, "Send application/json"),
        ({"json": {"texts": ["a"] * 257}}, 413, "at most 256"),
        ({"json": {"texts": [1] * 330_000}}, 413, "at most 256"),
        ({"json": {"text": "a" * 1_000_001}}, 413, "1,000,000 bytes"),
        ({"content": [b" " * 600_000] * 2}, 413, "1,000,000 bytes"),
        ({"json": {"text": "a"}, "headers": {"Host": "elsewhere.test"}}, 400, "localhost"),
    ],
)
def test_a_bad_request_gets_a_clear_reply(client, sent, status, message):
    reply = client.post("/predict", **sent)
    assert (reply.status_code, message in reply.json()["detail"]) == (status, True)


def test_a_full_queue_says_so_and_recovers(client):
    bodies = [
        {"texts": [f"{n} {at} " + "late parcel " * 10 for at in range(200)]} for n in range(6)
    ]
    with ThreadPoolExecutor(6) as threads:
        replies = list(threads.map(lambda body: client.post("/predict", json=body), bodies))
    assert {(r.status_code, r.headers.get("Retry-After")) for r in replies} == {
        (200, None),
        (503, "1"),
    }
    assert client.post("/predict", json=bodies[0]).status_code == 200


def test_waiting_requests_share_a_batch_and_not_each_others_failure(tiny_model, monkeypatch):
    model, scores, sizes = load_model(tiny_model), Model.scores, []

    def counting(self, texts, contexts):
        sizes.append(len(texts))
        assert "bad" not in texts
        return scores(self, texts)

    async def ask(*texts):
        batcher = Batcher(100)
        async with batcher.run_workers():
            asked = (batcher.answer(model, [text], PredictOptions()) for text in texts)
            return await asyncio.gather(*asked, return_exceptions=True)

    monkeypatch.setattr(Model, "scores", counting)
    results = asyncio.run(ask("zinc tin", "pear plum", "oar keel"))
    assert ([result[0].label[:4] for result in results], sizes) == (["meta", "frui", "boat"], [3])
    assert [type(result) for result in asyncio.run(ask("tin", "bad"))] == [list, AssertionError]


def test_32_clients_each_get_their_own_answers(ticket_model, other_tickets, handful, tmp_path):
    texts = write_jsonl(tmp_path / "texts.jsonl", other_tickets[0])
    _, served = json.loads(handful("bench", "deployed", ticket_model, texts, "--json").out)
    assert (served["way"], served["wrong"]) == ("server, 32 clients", 0)


def test_a_key_guards_the_model_and_the_page_shows_markup_as_text(tiny_model, page):
    with client_of(tiny_model, "--api-key", "sesame") as (_, client):
        for headers, status in (({}, 401), ({"X-API-Key": "sesam"}, 401), (KEY, 200)):
            assert (
                client.post("/predict", json={"text": "tin"}, headers=headers).status_code == status
            )
            assert client.get("/labels", headers=headers).status_code == status
        assert client.get("/health").status_code == 200
        page.goto(str(client.base_url))
        page.fill("#text", "zinc tin iron")
        page.click("button")
        page.fill("#key", "sesame")
        page.click("button")
        page.wait_for_selector("meter")
        assert page.text_content("#answer") == "metal" + MARKUP
        assert page.locator("img").count() == 0


def test_it_answers_a_request_under_way_before_it_stops_and_logs_no_text(tiny_model):
    with client_of(tiny_model) as (process, client):
        client.post("/predict?text=private", json={"texts": "private"})

        def slowly():
            yield b'{"text": "private '
            time.sleep(0.5)
            process.terminate()
            time.sleep(0.5)
            yield b'zinc"}'

        reply = client.post(
            "/predict", content=slowly(), headers={"Content-Type": "application/json"}
        )
        assert reply.status_code == 200
        assert (process.wait(60), process.stderr.read()) == (0, "Stopped.\n")


def test_a_port_in_use_and_an_empty_key_are_refused(tiny_model, handful, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = ["serve", tiny_model, "--port", taken.getsockname()[1]]
        assert "Choose another" in handful(*command).err
        monkeypatch.setenv("HANDFUL_API_KEY", "")
        assert "key is empty" in handful(*command).err


def test_a_long_request_is_sliced_between_others_and_dropped_when_cancelled(tiny_model, texts_read):
    model, long = load_model(tiny_model), [f"{n} " + "zinc tin " * 200 for n in range(16)]

    async def ask():
        batcher = Batcher(100)
        async with batcher.run_workers():
            slow = batcher.answer(model, long, PredictOptions(explain=True))
            await asyncio.sleep(0)
            await batcher.answer(model, ["oar"], PredictOptions())
            assert slow.cancel()
            await batcher.answer(model, ["keel " * 300] * 50, PredictOptions())

    asyncio.run(ask())
    assert any(text.startswith("0 zinc") for text in texts_read)
    assert not any(text.startswith("15 zinc") for text in texts_read)


def test_a_request_that_outlasts_the_stop_gets_a_503(tiny_model, python):
    script = f"""import os, signal, threading, time, httpx
from handful.cli.app import main
from handful.server import batching, running
running._SECONDS_TO_ANSWER, answers = 0.2, batching.Batcher._answers
def slowly(self, batch):
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(1)
    return answers(self, batch)
def ask(message):
    body, url = {{"texts": ["tin " * 400] * 50}}, message.split()[-1] + "predict"
    post = lambda: print(httpx.post(url, json=body, trust_env=False).status_code)
    if "http" in url:
        threading.Thread(target=post).start()
batching.Batcher._answers, running.note = slowly, ask
main(["serve", {str(tiny_model)!r}, "--port", "0"])"""
    ended = python("-c", script)
    assert (ended.status, ended.out) == (0, "503\n")


def test_a_changed_model_is_taken_up_a_damaged_one_is_not_and_both_are_logged(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")

    def ask_until(is_done):
        """Ask until a reply passes the test, and check that every request is answered."""
        for _ in range(3000):
            reply = client.post("/predict", json={"text": "oar sail keel"})
            assert reply.status_code == 200
            if is_done(reply.json()):
                return reply.json()
            time.sleep(0.01)
        pytest.fail("The server did not notice the change")

    with client_of(folder) as (process, client), ThreadPoolExecutor() as beside:
        renamed = Classifier.load(folder).partial_fit(rename={"boat" + MARKUP: "ship"})
        beside.submit(renamed.save, folder)
        new = ask_until(lambda reply: reply["predictions"][0]["label"] == "ship")
        (folder / "scorer" / "weights.safetensors").write_bytes(b"cut short")
        assert ask_until(lambda _: 'outcome="failed"} 1.0' in client.get("/metrics").text) == new
        client.post("/predict", json={})
        metrics = client.get("/metrics").text
        process.terminate()
        reloaded, failed, *_ = process.stderr.read().splitlines()
    assert reloaded.startswith(f"Now serving the model {new['model']}, since ")
    assert failed.startswith(f"Warning: Still serving the model {new['model']}. ")
    assert "weights.safetensors" in failed
    assert 'handful_reloads_total{outcome="loaded"} 1.0' in metrics
    assert 'handful_requests_total{status="422"} 1.0' in metrics
    assert 'handful_labels_total{label="ship"}' in metrics
    assert f'handful_model_info{{id="{new["model"]}"}}' in metrics


def test_no_texts_get_no_predictions(client):
    assert client.post("/predict", json={"texts": []}).json()["predictions"] == []


def test_deeply_nested_plain_text_is_malformed(client):
    reply = client.post("/predict", content="[" * 100_000, headers={"Content-Type": "text/plain"})
    assert reply.status_code == 422


def test_a_request_brings_its_context_and_stale_thresholds_are_reported(tiny_encoder, tmp_path):
    model = Classifier(encoder=tiny_encoder, context_column="stars").fit(*rated_rows(30))
    model.calibrate(*rated_rows(60, seed=1), target_precision=0.7)
    with pytest.warns(HandfulWarning, match="stale"):
        model.partial_fit(*rated_rows(2, seed=2)).save(tmp_path / "model")
    with client_of(tmp_path / "model") as (_, client):

        def post(context):
            return client.post("/predict", json={"texts": ["pear plum"] * 2, "context": context})

        reply = post([{"stars": 1}, {"Stars": "5.0"}]).json()
        assert [each["label"] for each in reply["predictions"]] == ["fruit", "metal"]
        assert [each["label"] for each in post({"stars": 5}).json()["predictions"]] == ["metal"] * 2
        assert [post(bad).status_code for bad in ({"strs": 1}, [{"stars": 1}])] == [422, 422]
        assert client.get("/labels").json()["context_columns"] == ["stars"]
        assert "stale" in reply["warning"] and "stale" in client.get("/health").json()["warning"]
        assert "handful_stale_thresholds 1.0" in client.get("/metrics").text


def test_each_label_comes_with_its_tone_and_its_passage(review_model):
    with client_of(review_model) as (_, client):
        reply = client.post("/predict", json={"text": "Kind staff, but a filthy bath"}).json()
        assert "mixed" in client.get("/labels").json()["tones"]
    (answer,) = reply["predictions"]
    assert answer["tones"] == {"Staff": "positive", "Cleanliness": "negative"}
    assert answer["passages"]["Staff"] == "Kind staff"
