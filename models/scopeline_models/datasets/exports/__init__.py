"""The files that labelling tools export, read into one form."""

from scopeline_models.datasets.exports.export import MODEL_LABELLED, Export, Listing, Shape
from scopeline_models.datasets.exports.reading import EXPORT_SUFFIXES, FORMATS, read_exports

__all__ = [
    "EXPORT_SUFFIXES",
    "FORMATS",
    "MODEL_LABELLED",
    "Export",
    "Listing",
    "Shape",
    "read_exports",
]
