"""`handful serve`"""

import os
from typing import Annotated

from typer import Option

from handful.cli import options
from handful.core.errors import require_extra


def serve(
    folder: options.ModelFolder,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port to use. 0 takes any free one.")
    ] = 8000,
    api_key: Annotated[
        str | None,
        Option(metavar="KEY", envvar="HANDFUL_API_KEY", help="The key that clients must send."),
    ] = None,
    max_bytes: Annotated[
        int, Option(min=1, metavar="N", help="The largest request, in bytes.")
    ] = 1_000_000,
    max_texts: Annotated[
        int, Option(min=1, metavar="N", help="The most texts in a request.")
    ] = 256,
    max_queue: Annotated[
        int, Option(min=1, metavar="N", help="The most texts that may wait.")
    ] = 4096,
    show_examples: Annotated[
        bool, Option("--show-examples", help="Let explanations quote your examples to clients.")
    ] = False,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Serve a model over HTTP, with a page for trying a text."""
    require_extra("serve", "The server", "fastapi", "uvicorn", "prometheus_client")
    from handful.server.guards import Rules, is_loopback
    from handful.server.running import run_server

    # A variable that is set but empty is likely a secret that failed to load.
    api_key = os.environ.get("HANDFUL_API_KEY") if api_key is None else api_key
    rules = Rules(api_key, max_bytes, max_texts, max_queue, is_loopback(host), show_examples)
    run_server(folder, host, port, rules, device)
