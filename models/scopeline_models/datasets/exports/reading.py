"""Tells an export's format from what it holds."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from scopeline_models.datasets.exports import coco, cvat, label_studio, labelme, vgg
from scopeline_models.datasets.exports.export import Export
from scopeline_models.errors import ScopelineError

FORMATS = "COCO or VGG JSON, CVAT XML, LabelMe or Label Studio JSON"
EXPORT_SUFFIXES = frozenset({".json", ".xml", ".zip"})
_READERS = (coco, labelme, vgg, label_studio, cvat)
_MOST_BYTES = 2**30
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, StopIteration)


def read_exports(path: Path) -> list[Export]:
    """None if the file is of some other kind. A ZIP, as CVAT downloads, can hold several."""
    try:
        exports = []
        for name, encoded in _documents(path):
            is_xml = name.lower().endswith(".xml")
            content = ElementTree.fromstring(encoded) if is_xml else json.loads(encoded)
            readers = [reader for reader in _READERS if reader.recognises(content)]
            exports += [reader.read(content, path) for reader in readers[:1]]
    except (*MALFORMED, SyntaxError, RuntimeError, zipfile.BadZipFile) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ScopelineError(
            f"Cannot read the labels in {path} ({cause}); export them again."
        ) from None
    return exports


def _documents(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.suffix.lower() != ".zip":
        check_size(path.stat().st_size)
        yield path.name, path.read_bytes()
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename.rpartition("/")[2]
            if name.lower().endswith((".json", ".xml")) and not name.startswith("."):
                check_size(member.file_size)
                yield name, archive.read(member)


def check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise ValueError("it is over 1 GB, so export each case by itself")
