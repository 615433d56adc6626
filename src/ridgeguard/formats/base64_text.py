"""Base64 text and data URIs, as browsers and scanners' web kits hand a print over."""

import base64
import re

_TEXT = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*+"?(?:data:[^,]{0,200};base64,)?([\w+/\s-]{64,}+)[=\s]*+"?\s*+', re.I
)


def decode(data: bytes) -> bytes | None:
    """What the text stands for, in either alphabet and however it is wrapped. None if no base64."""
    if not (found := _TEXT.fullmatch(data)):
        return None
    try:
        return base64.urlsafe_b64decode(found[1] + b"==")
    except ValueError:
        return None
