"""How the names of classes, cases and frames are made and compared."""

import re
import unicodedata
from collections.abc import Sequence

# Label Studio puts eight hex digits in front, as a date is not, and Roboflow a hash behind.
_UPLOADED = r"(?:(?!(?:19|20)\d{{6}})[0-9a-f]{{8}}-)?{}(?:_\w{{3,4}}\.rf\.\w+)?"
_FRAME_NAME = re.compile(_UPLOADED.format(r"(?P<case>.+)_(?P<ms>\d{8,})ms"))
_NUMBERED = re.compile(_UPLOADED.format(r"(?P<case>\D*\d.*?)[ _.-]+(?:frame[ _-]?)?\d+"), re.I)
_NAMED_IN_FULL = 8


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def visible(text: str) -> str:
    """Pasted text brings zero-width spaces and direction marks, which would make a new name."""
    return "".join(letter for letter in text if unicodedata.category(letter) != "Cf").strip()


def label_key(label: str) -> str:
    """Equal for two spellings of one class, such as "Ablated_Tumor" and "ablated tumour"."""
    return " ".join(re.split(r"[\s_-]+", folded(label))).strip().replace("tumour", "tumor")


def precedence(label: str) -> int:
    """Sorts tumour first and ablated tissue last, which must never hide tumour that is left."""
    key = label_key(label)
    return 2 if "ablat" in key else 0 if "tumor" in key else 1


def frame_name(case: str, time: float) -> str:
    return f"{case}_{round(1000 * time):08d}ms"


def case_in(name: str) -> str | None:
    """The case of a picture that `frame_name` named, wherever it has been moved or uploaded."""
    match = _FRAME_NAME.fullmatch(name)
    return match["case"] if match else None


def time_in(name: str) -> float | None:
    """In seconds, of a picture that `frame_name` named."""
    match = _FRAME_NAME.fullmatch(name)
    return int(match["ms"]) / 1000 if match else None


def series_in(name: str) -> str | None:
    """What comes before a picture's number, if it has a digit in it as a case id would."""
    match = _NUMBERED.fullmatch(name)
    return match["case"] if match else None


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith(('s', 'x')) else 's'}"


def some_of(names: Sequence[object]) -> str:
    rest = len(names) - _NAMED_IN_FULL
    return ", ".join(map(str, names[:_NAMED_IN_FULL])) + (f" and {rest} more" if rest > 0 else "")
