"""One decoded print."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False, repr=False)
class Fingerprint:
    """8-bit grey pixels, and what their container says about them."""

    pixels: Pixels
    ppi: int | None = None
    """Resolution stated by a biometric container. Tags of ordinary image files don't count."""
    position: int | None = None
    """Finger position code of ISO/IEC 19794-4 and ANSI/NIST-ITL."""

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def is_single_finger(self) -> bool:
        """False for the position codes of slaps and palms."""
        return self.position is None or self.position <= 12 or self.position in (16, 17)

    def digest(self) -> str:
        """Identify these pixels in any lossless container, without revealing them."""
        digest = hashlib.sha256(f"{self.width}x{self.height}".encode())
        digest.update(np.ascontiguousarray(self.pixels).data)
        return digest.hexdigest()[:16]

    def __repr__(self) -> str:
        # Pixels are personal data: keep them out of logs and tracebacks.
        return f"Fingerprint({self.width}x{self.height}, ppi={self.ppi}, position={self.position})"
