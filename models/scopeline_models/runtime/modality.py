"""What kind of picture a model is for."""

from enum import StrEnum


class Modality(StrEnum):
    SCOPE = "scope"
    ULTRASOUND = "ultrasound"
