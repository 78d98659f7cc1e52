"""The prediction server's routes. None of them logs a text."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPBearer

from handful.core.answers import TONES
from handful.core.errors import HandfulError
from handful.core.predictions import Prediction, PredictOptions
from handful.server.batching import Batcher, Busy
from handful.server.guards import Guards, Rules
from handful.server.metrics import Metrics, Timing
from handful.server.reference import reference_page
from handful.server.reloading import Served
from handful.server.schemas import Health, Labels, Question, Refusal, Relation, Reply
from handful.tables.inputs import as_texts

_PAGE_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "connect-src 'self'; frame-ancestors 'none'"
)

_log = logging.getLogger(__name__)


def build_app(served: Served, rules: Rules) -> FastAPI:
    batcher, metrics = Batcher(rules.most_waiting), Metrics()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        following = asyncio.create_task(
            served.follow(lambda outcome: metrics.reloads.labels(outcome).inc())
        )
        async with batcher.run_workers():
            yield
        following.cancel()

    app = FastAPI(
        title="Handful",
        version=version("handful"),
        docs_url=None,  # FastAPI's viewers would load scripts from a public CDN.
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.batcher = batcher
    app.add_middleware(Guards, rules=rules)
    app.add_middleware(Timing, metrics=metrics)
    # `Guards` checks the key. This dependency only puts it in the OpenAPI description.
    keyed = [Security(HTTPBearer(auto_error=False))] if rules.api_key else []
    page = files("handful.server").joinpath("page.html").read_text(encoding="utf-8")

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3]]
        advice = 'Send application/json, such as {"texts": ["..."]}.'
        return _json({"detail": f"{'; '.join(faults):.500}. {advice}"}, 422)

    async def count_texts(request: Request) -> None:
        """Refuse too many texts before they are validated one by one, which costs far more."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            texts = (await request.json())["texts"]
            if isinstance(texts, list) and len(texts) > rules.most_texts:
                raise HTTPException(413, f"Send at most {rules.most_texts:,} texts in a request.")

    @app.post(
        "/predict",
        response_model=Reply,
        responses={422: {"model": Refusal}},
        dependencies=[*keyed, Depends(count_texts)],
    )
    async def predict(question: Question, request: Request) -> Response:
        """Return a prediction for each text, in order."""
        given = question.given_texts
        options = PredictOptions(
            question.top_k, question.abstain, question.min_confidence, question.explain
        )
        try:
            texts = as_texts([vars(t) if isinstance(t, Relation) else t for t in given], "texts")
            model, about = served.model, {"model": served.id, **served.warning}
            contexts = question.contexts(model.last.preparation.context_columns)
            answer = batcher.answer(model, texts, options, contexts)
            await _wait_or_cancel(answer, request)
            if answer.cancelled():
                return _json({"detail": "The client has gone."}, 499)
            answers = answer.result()
            metrics.count(answers)
            if not rules.shows_examples:
                answers = [*map(_without_examples, answers)]
            return _json({**about, "predictions": answers})
        except HandfulError as error:
            return _json({"detail": str(error)}, 422)
        except Busy as error:
            raise HTTPException(503, str(error), {"Retry-After": "1"}) from None
        except Exception as error:  # Its message is not logged, because it could quote a text.
            _log.error("A prediction failed with %s.", type(error).__name__)
            raise HTTPException(500, "The model failed on these texts.") from None

    @app.get("/labels", response_model=Labels, dependencies=keyed)
    async def labels() -> Response:
        """List the labels that the model gives."""
        last = served.model.last
        reply: dict[str, Any] = {
            "model": served.id,
            "labels": served.model.labels,
            "multi_label": not last.examples.kind.is_single,
        }
        if last.head.tones:
            reply["tones"] = TONES
        if last.preparation.context_columns:
            reply["context_columns"] = last.preparation.context_columns
        return _json(reply)

    @app.get("/health", response_model_exclude_none=True)
    async def health() -> Health:
        """Confirm that the server is up, and give its model's id."""
        return Health(status="ok", model=served.id, **served.warning)

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=keyed)
    async def metrics_page() -> Response:
        """Return counts and times, in Prometheus' format."""
        metrics.waiting.set(batcher.waiting)
        metrics.stale.set(bool(served.warning))
        metrics.model.info({"id": served.id})
        content, media_type = metrics.page()
        return Response(content, media_type=media_type)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/docs", include_in_schema=False)
    async def reference() -> Response:
        return HTMLResponse(reference_page(app.openapi()))

    return app


async def _wait_or_cancel(answer: asyncio.Future[list[Prediction]], request: Request) -> None:
    """Wait for an answer, and cancel it if the client disconnects first."""
    # Once the body has been read, the only message that can come is the disconnection.
    disconnection = asyncio.ensure_future(request.receive())
    disconnection.add_done_callback(lambda _: answer.cancel())
    await asyncio.wait([answer])
    disconnection.cancel()


def _without_examples(prediction: Prediction) -> Prediction:
    if not prediction.explanation:
        return prediction
    return replace(prediction, explanation=replace(prediction.explanation, nearest=()))


def _json(body: Any, status: int = 200) -> Response:
    """Return a reply in JSON with ASCII escapes, which can hold a lone surrogate."""
    return Response(json.dumps(body, default=vars), status, media_type="application/json")
