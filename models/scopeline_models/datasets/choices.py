"""The words with which a user describes a set. It loads nothing else, as every command does it."""

from enum import StrEnum


class Part(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


class Unit(StrEnum):
    """What a split keeps whole: a patient or video, or, as in the study, only a frame."""

    CASE = "case"
    FRAME = "frame"


class Unlisted(StrEnum):
    """What it means when the labels of a case leave some of its pictures out."""

    CLEAR = "clear"
    UNLABELLED = "unlabelled"


class Scope(StrEnum):
    """Which of a set's pictures are scored."""

    TEST = "test"
    VAL = "val"
    TRAIN = "train"
    ALL = "all"


class AirwayFindings(StrEnum):
    """The two tasks of BM-BronchoLC."""

    LANDMARKS = "landmarks"
    LESIONS = "lesions"
