"""Running the same work on Ray's workers. The files must have the same paths on each machine."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ridgeguard.errors import RidgeguardError, SettingsError, needs_extra
from ridgeguard.parallel import in_order

_RETRIES = 3


@contextmanager
def connected(address: str) -> Iterator[None]:
    """`address` is `local` for a private instance on loopback, `auto`, or a cluster's."""
    if not address:  # Ray would start an instance that listens on every address
        raise SettingsError("--ray needs local, auto or a cluster's address")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # despite its name, on Linux too
    with needs_extra("ray"):
        import ray
    from unittest.mock import patch

    if ray.is_initialized():
        yield
        return
    # A machine with TPUs would ask Google's metadata server for their kind.
    local = {"resources": {"TPU": 0}} if address == "local" else {}
    try:
        # Ray's API server asks cloud metadata addresses where it runs, whatever its settings.
        # Nothing here needs it. Should Ray rename the method, this fails before Ray starts.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError) as error:
        raise SettingsError(f"can't reach Ray at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def map_on_ray[Item, Outcome](
    work: Callable[[Any, Item], Outcome], shared: Any, items: Iterable[Item], *, gpu: bool = False
) -> Iterator[Outcome]:
    """`work(shared, item)` for each item, in order. A killed worker's items are done again.

    With `gpu`, each item gets a GPU if the cluster has any.
    """
    import ray

    resources = ray.cluster_resources()
    gpus = int(gpu and "GPU" in resources)
    # Left unset, max_calls is 1 on a GPU: a new process, and a new model, for every item.
    task = ray.remote(max_retries=_RETRIES, num_gpus=gpus, max_calls=0)(_call)
    held = ray.put((work, shared))
    ahead = 4 * max(1, int(resources.get("CPU", 1)))
    try:
        yield from in_order(lambda item: task.remote(held, item).future(), items, ahead)
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), RidgeguardError):
            raise cause from None
        raise RidgeguardError(f"work on Ray failed: {error}") from error


def _call[Item, Outcome](held: tuple[Callable[[Any, Item], Outcome], Any], item: Item) -> Outcome:
    work, shared = held
    return work(shared, item)
