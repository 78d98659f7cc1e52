"""Each provider's address, key, fields, replies and errors, played by a server on loopback."""

import json
import socket
import threading
from contextlib import suppress
from itertools import count
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
from platformdirs import user_state_path
from teaching import by_words, completion
from tiny import WORDS, tiny_rows

from handful import Classifier, HandfulError, HandfulWarning

TEXTS = [*dict.fromkeys(tiny_rows(10)[0])]
KEY, BUDGET = "sk-very-secret-key", 12
BEARER = "Authorization", f"Bearer {KEY}"


@pytest.fixture
def waits(monkeypatch):
    """The seconds that would have been slept."""
    monkeypatch.setattr("handful.teacher.chat.sleep", (slept := []).append)
    return slept


@pytest.fixture
def teach(teacher, tiny_encoder, monkeypatch, waits):
    """Fits with the teacher, and returns how many texts got its right answer."""
    monkeypatch.setenv("HANDFUL_TEACHER_KEY", KEY)
    teacher.headers = {}

    def run(path="/v1", budget=BUDGET, host="127.0.0.1", **request):
        url = f"http://{host}:{teacher.server_port}{path}"
        options = {"teacher_options": request} if request else {}
        fitted = Classifier(encoder=tiny_encoder).fit(
            TEXTS, labels=[*WORDS], teacher="wise", teacher_url=url, budget=budget, **options
        )
        details = zip(TEXTS, fitted.predict_details(TEXTS), strict=True)
        return sum(row.source == "teacher" and row.label == by_words(text) for text, row in details)

    return run


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def gemini_error(status, message, **fields):
    return status, [{"error": {"code": status, "message": message, **fields}}]


def vllm_error(status, message):
    return status, {"object": "error", "message": message, "param": None, "code": status}


def openai_reasoner(request):
    if "max_tokens" in request.body:
        words = "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        return error(400, words, param="max_tokens", code="unsupported_parameter")
    if "temperature" in request.body:
        return error(400, "Only the default (1) value is supported.", param="temperature")
    return completion(by_words(request.text), refusal=None)


def claude(request):
    if "temperature" in request.body:
        return error(400, "`temperature` is deprecated for this model.", param=None)
    return by_words(request.text)


def in_parts(request):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "fruit or boat?"}]}
    return completion([thinking, {"type": "text", "text": by_words(request.text)}])


def gemini_that_must_think(request):
    if "chat_template_kwargs" in request.body:
        return gemini_error(400, 'Unknown name "chat_template_kwargs": Cannot find field.')
    if "reasoning_effort" in request.body:
        return gemini_error(400, "Budget 0 is invalid. This model only works in thinking mode.")
    if request.body["max_tokens"] < 2000:
        return 200, {"choices": [{"finish_reason": "length", "message": {"role": "assistant"}}]}
    return by_words(request.text)


def ollama_qwen(request):
    if request.body.get("reasoning_effort") != "none":
        return completion("", "length", reasoning="Okay, let me see.")
    return by_words(request.text)


def template_qwen(thinking):
    def respond(request):
        is_off = request.body.get("chat_template_kwargs") == {"enable_thinking": False}
        return by_words(request.text) if is_off else thinking

    return respond


AZURE = "/openai/deployments/wise/chat/completions?api-version=2024-10-21"
CHAT, LIMIT, NEW_LIMIT = "/v1/chat/completions", "max_tokens", "max_completion_tokens"
LLAMA_CPP_QWEN = template_qwen(completion("", "length", reasoning_content="Okay, let me see."))
VLLM_QWEN = template_qwen(completion("<think>\nfruit", "length"))
# Each has the path as typed and as requested, the key's header, the function that replies, the
# field and value of its limit on tokens, and the number of calls that are wasted on thinking.
PROVIDERS = {
    "OpenAI": ("/v1", CHAT, BEARER, openai_reasoner, (NEW_LIMIT, 1024), 0),
    "Azure": (AZURE, AZURE, ("api-key", KEY), openai_reasoner, (NEW_LIMIT, 1024), 0),
    "Azure v1": ("/openai/v1/", f"/openai{CHAT}", BEARER, openai_reasoner, (NEW_LIMIT, 1024), 0),
    "Anthropic": ("/v1/", CHAT, BEARER, claude, (LIMIT, 1024), 0),
    "Gemini": (
        "/v1beta/openai/",
        "/v1beta/openai/chat/completions",
        BEARER,
        gemini_that_must_think,
        (LIMIT, 4096),
        2,
    ),
    "OpenRouter": ("/api/v1", f"/api{CHAT}", BEARER, in_parts, (LIMIT, 1024), 0),
    "Ollama": ("/v1", CHAT, BEARER, ollama_qwen, (LIMIT, 1024), 1),
    "llama.cpp": (CHAT, CHAT, BEARER, LLAMA_CPP_QWEN, (LIMIT, 1024), 1),
    "vLLM": ("/v1", CHAT, BEARER, VLLM_QWEN, (LIMIT, 1024), 1),
}


@pytest.mark.filterwarnings("ignore:Retries used up")
@pytest.mark.parametrize("provider", PROVIDERS)
def test_each_provider_teaches_with_no_option_and_a_limit_on_tokens(teach, teacher, provider):
    typed, path, key_header, teacher.respond, (limit, tokens), wasted = PROVIDERS[provider]
    assert teach(typed, budget=1 + wasted) == 1
    assert teacher.heard[-1].body[limit] == tokens
    for request in teacher.heard:
        assert (request.path, request.body["model"]) == (path, "wise")
        assert [header for header in request.headers.items() if KEY in header[1]] == [key_header]
        assert len(request.body.keys() & {LIMIT, NEW_LIMIT}) == 1


def test_thinking_costs_one_call_of_a_run_and_not_one_a_text(teach, teacher):
    teacher.respond = ollama_qwen
    with pytest.warns(HandfulWarning, match="Retries used up"):
        assert teach() == BUDGET - 1
    assert (teach(), len(teacher.heard)) == (BUDGET - 1, BUDGET)


def test_the_users_options_are_never_changed_and_new_ones_ask_again(teach, teacher):
    teacher.respond = ollama_qwen
    with pytest.raises(HandfulError, match=r"thought until its tokens ran out.*`teacher_options`"):
        teach(reasoning_effort="high", max_tokens=20)
    sent = {(each.body["reasoning_effort"], each.body[LIMIT]) for each in teacher.heard}
    assert sent == {("high", 20)}
    assert teach(reasoning_effort="none") == BUDGET


def test_a_sign_in_token_goes_to_azure_as_a_bearer(teach, teacher, monkeypatch):
    monkeypatch.setenv("HANDFUL_TEACHER_KEY", "eyJhbGc.eyJzdWI.c2ln")
    teach(AZURE, budget=1)
    assert teacher.heard[0].headers["Authorization"] == "Bearer eyJhbGc.eyJzdWI.c2ln"


@pytest.mark.parametrize("path", [f"/v1?key={KEY}", f"{AZURE}&api-key={KEY}"])
def test_an_address_that_may_hold_a_key_is_refused_and_not_shown(teach, teacher, path):
    with pytest.raises(HandfulError, match="may hold a secret") as raised:
        teach(path)
    assert KEY not in str(raised.value) and not teacher.heard


BAD_KEY, NO_CREDIT = "Put a valid key", "no credit left"
FAILED_CHOICE = {"error": {"code": 502, "message": "Down"}, "message": {"content": "fruit"}}
ERRORS_OF_THE_RUN = {
    "OpenAI key": (error(401, f"Incorrect API key provided: {KEY}"), BAD_KEY),
    "OpenAI credit": (error(429, "You exceeded your quota", code="insufficient_quota"), NO_CREDIT),
    "OpenAI rate": (error(429, "Rate limit reached", code="rate_limit_exceeded"), "rate limit"),
    "Azure deployment": (error(404, "No deployment", code="DeploymentNotFound"), "model's name"),
    "Anthropic credit": (error(400, "Your credit balance is too low"), NO_CREDIT),
    "Anthropic load": (error(529, "Overloaded", type="overloaded_error"), "Try again later"),
    "Gemini key": (gemini_error(400, "API key not valid. Please pass a valid API key."), BAD_KEY),
    "Gemini region": (gemini_error(400, "User location is not supported"), "User location"),
    "OpenRouter credit": (error(402, "Insufficient credits", code=402), NO_CREDIT),
    "OpenRouter permission": (error(403, "Forbidden", code=403), "may use this model"),
    "OpenRouter 200": (error(200, "Provider returned error", code=502), "answered 502"),
    "OpenRouter 200 credit": (error(200, "Insufficient credits", code=402), NO_CREDIT),
    "OpenRouter choice": ((200, {"choices": [FAILED_CHOICE]}), 'answered 502: "Down"'),
    "OpenRouter cause": (error(400, "Provider error", metadata={"raw": "No seed"}), "No seed"),
    "Ollama model": (error(404, "model 'wise' not found"), "model's name"),
    "Ollama option": (error(400, '"wise" does not support thinking'), "`teacher_options`"),
    "llama.cpp loading": (error(503, "Loading model", code=503), "Try again later"),
    "llama.cpp context": (error(400, "request exceeds the available context size"), "a longer"),
    "loading, as a 400": ((400, {"error": "Model is loading"}), "Try again later"),
    "vLLM key": ((401, {"error": "Unauthorized"}), BAD_KEY),
    "vLLM context": (vllm_error(400, "'max_tokens' is too large for the context length"), "longer"),
}


@pytest.mark.parametrize("replies_before", [0, 2])
@pytest.mark.parametrize("name", ERRORS_OF_THE_RUN)
def test_an_error_of_the_run_is_no_answer_and_costs_no_budget(
    teach, teacher, caplog, name, replies_before
):
    (response, words), turns = ERRORS_OF_THE_RUN[name], count()
    teacher.reply = lambda text: by_words(text) if next(turns) < replies_before else response
    caplog.set_level("DEBUG")
    with pytest.raises(HandfulError, match=words) as raised:
        teach(budget=20)
    teacher.reply, teacher.heard = by_words, []
    assert (teach(budget=20), len(teacher.heard)) == (20, 20 - replies_before)
    stored = [path.read_text() for path in user_state_path("handful").rglob("*.jsonl")]
    assert stored and KEY not in repr([raised.value, caplog.text, stored])


def test_an_unknown_error_stops_even_a_small_run(teach, teacher):
    teacher.reply = lambda text: error(400, "Something new")
    with pytest.raises(HandfulError, match="Something new"):
        teach(budget=2)


@pytest.mark.parametrize(
    "verdict",
    [
        error(400, "The response was filtered", param="prompt", code="content_filter"),
        error(403, "Flagged", code=403, metadata={"reasons": ["violence"], "flagged_input": "a"}),
        (200, {"choices": [{"finish_reason": "content_filter"}]}),
    ],
)
def test_a_text_that_a_filter_stops_is_passed_over_and_not_sent_again(teach, teacher, verdict):
    teacher.reply = lambda text: verdict if text == teacher.heard[0].text else by_words(text)
    with pytest.warns(HandfulWarning, match=f"1 of the teacher's {BUDGET} replies"):
        assert teach() == BUDGET - 1
    assert (teach(), len(teacher.heard)) == (BUDGET - 1, BUDGET)


def test_a_text_that_is_too_long_does_not_end_the_run_and_is_tried_again(teach, teacher):
    too_long = error(400, "Too many tokens", code="context_length_exceeded")
    teacher.reply = lambda text: too_long if text == teacher.heard[0].text else by_words(text)
    with pytest.warns(HandfulWarning, match="Too many tokens"):
        assert teach(budget=len(TEXTS)) == len(TEXTS) - 1
    teacher.reply = by_words
    assert teach(budget=len(TEXTS)) == len(TEXTS)


def test_a_model_that_is_loading_is_waited_for_at_no_cost(teach, teacher):
    turns = count()
    teacher.reply = lambda text: error(503, "Loading model") if next(turns) < 3 else by_words(text)
    assert teach() == BUDGET


@pytest.mark.filterwarnings("ignore:Retries used up")
def test_a_limit_by_the_minute_is_waited_out_without_being_told_how_long(teach, teacher, waits):
    teacher.reply = lambda text: by_words(text) if sum(waits) >= 60 else (429, {})
    assert teach(budget=4) == 1


@pytest.mark.parametrize(
    ("headers", "response"),
    [
        ({"Retry-After": "7"}, (429, {})),
        ({"retry-after-ms": "7000"}, (429, {})),
        ({}, gemini_error(429, "Check your plan and billing", details=[{"retryDelay": "7s"}])),
    ],
)
@pytest.mark.filterwarnings("ignore:Retries used up")
def test_the_wait_that_a_server_names_is_kept(teach, teacher, waits, headers, response):
    teacher.headers = headers
    teacher.reply = lambda text: by_words(text) if waits else response
    assert (teach(budget=2), sum(waits)) == (1, 7)


@pytest.mark.parametrize("when", ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_limit_that_lasts_for_hours_stops_the_run_at_once(teach, teacher, waits, when):
    teacher.headers, teacher.reply = {"Retry-After": when}, lambda text: (429, {})
    with pytest.raises(HandfulError, match="end of your quota"):
        teach()
    assert (len(teacher.heard), waits) == (1, [])


def test_a_key_that_a_reply_repeats_is_not_shown(teach, teacher):
    escaped = json.dumps(completion(KEY)[1]).replace("sk-", r"sk\u002d").encode()
    teacher.reply = lambda text: escaped
    with pytest.raises(HandfulError, match=r'it said "\[key\]"'):
        teach()


class SocksProxy(StreamRequestHandler):
    """Notes the host that is asked for, and joins the client to the teacher on loopback."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        self.server.hosts.add(self.rfile.read(self.rfile.read(5)[4]).decode())
        self.rfile.read(2)
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(self.server.teacher) as teacher:

            def send_on():
                with suppress(OSError):
                    while chunk := self.connection.recv(65536):
                        teacher.sendall(chunk)

            threading.Thread(target=send_on, daemon=True).start()
            while chunk := teacher.recv(65536):
                self.wfile.write(chunk)


@pytest.fixture
def use_proxy(monkeypatch):
    for name in ("all", "http", "https", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)
    return lambda address: monkeypatch.setenv("ALL_PROXY", address)


def test_a_socks_proxy_carries_all_but_loopback(teach, teacher, use_proxy):
    with ThreadingTCPServer(("127.0.0.1", 0), SocksProxy) as proxy:
        proxy.hosts, proxy.teacher = set(), teacher.server_address
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        use_proxy(f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert (teach(host="localhost"), teach(host="teacher.localhost")) == (BUDGET, BUDGET)
        proxy.shutdown()
    assert proxy.hosts == {"teacher.localhost"}


def test_a_proxy_that_cannot_be_used_is_explained_without_its_password(teach, use_proxy):
    use_proxy(f"socks4://me:{KEY}@127.0.0.1:1")
    with pytest.raises(HandfulError, match=r"must begin with .* socks5://") as raised:
        teach(host="teacher.localhost")
    assert KEY not in str(raised.value)
