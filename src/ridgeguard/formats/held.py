"""Images in memory that `read` finds under paths which name no file."""

from pathlib import Path
from typing import Any

HELD: dict[Path, Any] = {}
