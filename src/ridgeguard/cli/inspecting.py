"""The command that describes a model, a data set or an image file."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from ridgeguard.cli import options
from ridgeguard.errors import ImageError


def inspect(
    path: Annotated[Path, Argument(help="A model, a data set or an image file.")],
    as_json: options.Json = False,
    raw_size: options.RawSize = None,
    live_label: options.LiveLabel = None,
) -> None:
    """Describe a model, a data set or an image file."""
    from ridgeguard.cli import cards, display
    from ridgeguard.datasets import MANIFEST_SUFFIXES, describe, load_dataset
    from ridgeguard.model import Model, looks_like_model

    objects: list[dict[str, Any]]
    if looks_like_model(path):
        model = Model.load(path)
        objects = [{"id": model.id, **model.card.summary()}]
        if not as_json:
            cards.show_card(path, model)
    elif path.is_dir() or path.suffix.lower() in MANIFEST_SUFFIXES:
        objects = [describe(load_dataset(path, live_label=live_label))]
        if not as_json:
            display.show_dataset(objects[0])
    else:
        objects = _describe_prints(path, raw_size)
        if not as_json:
            display.show_prints(objects)
    for each in objects if as_json else ():
        print(json.dumps(each))


def _describe_prints(path: Path, raw_size: str | None) -> list[dict[str, Any]]:
    from ridgeguard.formats import parse_size, read
    from ridgeguard.stages.resolution import estimate_ppi

    try:
        prints = read(path, raw_size=parse_size(raw_size))
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from error
    return [
        {
            "path": str(path),
            "index": index,
            "width": each.width,
            "height": each.height,
            "ppi": each.ppi,
            "ppi_from_ridges": estimate_ppi([each.pixels]),
            "position": each.position,
        }
        for index, each in enumerate(prints)
    ]
