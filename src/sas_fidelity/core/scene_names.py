"""When two labels name one scene."""

import re
import unicodedata


def plain(text: str) -> str:
    """Names as people retype or paste them, and as macOS stores their accents, compare equal."""
    return unicodedata.normalize("NFKC", text).casefold()


def scene_key(label: str) -> str:
    """Scene03 is scene3, and a spreadsheet's 3.0 is 3. Two scenes taken for one do no harm; the reverse leaks."""
    return re.sub(r"(?<![\d.,])0+(?=\d)|[.,]0+$", "", plain(label).strip())
