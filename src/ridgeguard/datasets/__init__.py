"""Labelled prints: loading them, splitting them and checking them."""

from ridgeguard.datasets.dataset import Dataset, Sample
from ridgeguard.datasets.integrity import Audit, audit, describe, warn_of_corrupt
from ridgeguard.datasets.loading import MANIFEST_SUFFIXES, load_dataset, load_target
from ridgeguard.datasets.names import UNKNOWN_MATERIAL, Split, same_name
from ridgeguard.datasets.splitting import split_by_subject

__all__ = [
    "MANIFEST_SUFFIXES",
    "UNKNOWN_MATERIAL",
    "Audit",
    "Dataset",
    "Sample",
    "Split",
    "audit",
    "describe",
    "load_dataset",
    "load_target",
    "same_name",
    "split_by_subject",
    "warn_of_corrupt",
]
