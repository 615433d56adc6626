"""The command that serves verdicts."""

from typing import Annotated

from typer import Option

from ridgeguard.cli import options
from ridgeguard.errors import needs_extra


def serve(
    model: options.ModelFile,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(
            envvar="RIDGEGUARD_TOKEN",
            help="The bearer token that clients must send. Better set in the environment.",
        ),
    ] = None,
    workers: Annotated[int | None, Option(min=1, help="Processes; one a core if unset.")] = None,
    queue: Annotated[int, Option(min=0, help="Requests that may wait for each worker.")] = 16,
    max_bytes: Annotated[
        int | None, Option(min=1, help="The largest body; the reader's limit if unset.")
    ] = None,
    device: options.Device = "cpu",
) -> None:
    """Serve verdicts over HTTP."""
    with needs_extra("serve"):
        from ridgeguard.service.server import run_service
    run_service(model, host, port, token, workers, queue, max_bytes, device)
