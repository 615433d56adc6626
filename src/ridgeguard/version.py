"""Which code this is."""

import hashlib
import sys
from functools import cache
from pathlib import Path

__version__ = "0.5.0"


@cache
def release() -> str:
    """The version and a digest of the code, so that no run resumes what other code began."""
    # A frozen program has no source files: its code is in the executable.
    files = sorted(Path(__file__).parent.rglob("*.py")) or [Path(sys.executable)]
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes())
    return f"{__version__}+{digest.hexdigest()[:12]}"
