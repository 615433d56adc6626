"""The model file: a zip of the card, the detector's graph, its networks and print digests."""

import hashlib
import json
import logging
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path

from pydantic import ValidationError

from ridgeguard.card import FORMAT_VERSION, Card, Profile
from ridgeguard.errors import ModelError
from ridgeguard.files import StrPath, write_atomically
from ridgeguard.migrations import format_2
from ridgeguard.settings import explain

_log = logging.getLogger(__name__)
_MOST_BYTES = 2**31


@dataclass(frozen=True, repr=False)
class StoredNetwork:
    graph: bytes
    """ONNX, to build the detector's graph again around it."""
    weights: bytes
    """safetensors, for further training."""


@dataclass(frozen=True, repr=False)
class Model:
    card: Card
    networks: Sequence[StoredNetwork]
    digests: frozenset[str]
    """Of every print that shaped the model, so that `evaluate` can refuse them."""
    graph: bytes
    """The whole way from pixels to a verdict, as ONNX."""
    tuned_with: frozenset[str] = frozenset()
    """Those of the digests that only `tune` saw."""

    @staticmethod
    def assemble(card: Card, networks: Sequence[StoredNetwork], digests: frozenset[str]) -> Model:
        """Build the graph. Networks that no sensor uses any more are dropped."""
        from ridgeguard.stages.pipeline import detector_graph

        used = sorted({profile.network for profile in card.profiles})
        profiles = [p.but(network=used.index(p.network)) for p in card.profiles]
        card = card.but(profiles=profiles, networks=[card.networks[index] for index in used])
        networks = [networks[index] for index in used]
        return Model(card, networks, digests, detector_graph(card, [n.graph for n in networks]))

    @cached_property
    def id(self) -> str:
        """Changes with anything that can change a verdict."""
        return hashlib.sha256(self.graph).hexdigest()[:12]

    def with_profiles(self, profiles: Sequence[Profile]) -> Model:
        model = Model.assemble(self.card.but(profiles=profiles), self.networks, self.digests)
        return replace(model, tuned_with=self.tuned_with)

    def before_adaptation(self) -> Model:
        trained = [profile for profile in self.card.profiles if profile.origin == "trained"]
        model = self.with_profiles(trained or self.card.profiles)
        return replace(model, card=model.card.but(adaptations=[]))

    def save(self, path: StrPath) -> None:
        write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        entries = {
            "card.json": self.card.model_dump_json().encode(),
            "digests.txt": "\n".join(sorted(self.digests)).encode(),
            "tuned-with.txt": "\n".join(sorted(self.tuned_with)).encode(),
            "detector.onnx": self.graph,
        }
        for index, network in enumerate(self.networks):
            entries[f"network-{index}.onnx"] = network.graph
            entries[f"network-{index}.safetensors"] = network.weights
        file = BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in entries.items():
                archive.writestr(zipfile.ZipInfo(name), content)  # no date: same seed, same bytes
        return file.getvalue()

    @staticmethod
    def from_bytes(content: bytes) -> Model:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            return _unpack(archive)

    @staticmethod
    def load(path: StrPath, *, warn: bool = True) -> Model:
        if not Path(path).is_file():
            raise ModelError(f"there is no model file {path}")
        try:
            with zipfile.ZipFile(path) as archive:
                model = _unpack(archive)
        except ModelError as error:
            raise ModelError(f"{path} {error}") from None
        except PermissionError as error:
            raise ModelError(f"can't read the model {path}: permission denied") from error
        except ValidationError as error:
            raise ModelError(f"the card of the model {path} is invalid: {explain(error)}") from None
        except Exception as error:  # zipfile raises many unrelated types on damage
            raise ModelError(f"{path} is damaged, or is not a ridgeguard model: {error}") from error
        if warn and (failed := model.card.failed_checks):
            _log.warning("%s is unsafe, as it failed a check: %s", path, failed[0].name)
        return model


def looks_like_model(path: Path) -> bool:
    if path.suffix.lower() == ".model":
        return not path.is_dir()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\3\4" and b"card.json" in file.read(64)


def _unpack(archive: zipfile.ZipFile) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
        raise ModelError("is larger than any model")
    fields = json.loads(archive.read("card.json"))
    if fields["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"is from a newer version of ridgeguard (format {fields['format_version']}; "
            f"this one reads up to {FORMAT_VERSION}): upgrade ridgeguard"
        )
    is_old = fields["format_version"] == 1
    if is_old:
        from ridgeguard.migrations.format_1 import converted_card, converted_network

        fields = converted_card(fields)
    if fields["format_version"] == 2:
        fields = format_2.converted_card(fields)
    if (version := fields["format_version"]) < FORMAT_VERSION:
        # Later formats only add features and fields, whose defaults change no verdict.
        fields["format_version"] = FORMAT_VERSION
        fields["converted_from"] = fields["converted_from"] or version
    card = Card.model_validate(fields)
    networks = []
    for index, network in enumerate(card.networks):
        graph = archive.read(f"network-{index}.onnx")
        graph = (
            converted_network(graph, network.heads, card.preprocessing.side) if is_old else graph
        )
        networks.append(StoredNetwork(graph, archive.read(f"network-{index}.safetensors")))
    digests = frozenset(archive.read("digests.txt").decode().split())
    if is_old:
        return Model.assemble(card, networks, digests)
    tuned_with = frozenset(archive.read("tuned-with.txt").decode().split())
    return Model(card, networks, digests, archive.read("detector.onnx"), tuned_with)
