"""The classes of BM-BronchoLC's two tasks, in its authors' order."""

from collections.abc import Sequence

from scopeline_models.datasets.choices import AirwayFindings
from scopeline_models.datasets.names import label_key

CLASSES = {
    AirwayFindings.LANDMARKS: (
        "Vocal cords",
        "Main carina",
        "Intermediate bronchus",
        "Right superior lobar bronchus",
        "Right inferior lobar bronchus",
        "Right middle lobar bronchus",
        "Left inferior lobar bronchus",
        "Left superior lobar bronchus",
        "Right main bronchus",
        "Left main bronchus",
        "Trachea",
    ),
    AirwayFindings.LESIONS: (
        "Mucosal erythema",
        "Anthracosis",
        "Stenosis",
        "Mucosal edema of carina",
        "Mucosal infiltration",
        "Vascular growth",
        "Tumor",
    ),
}
UNIONS = {AirwayFindings.LANDMARKS: "landmark", AirwayFindings.LESIONS: "lesion"}
_AS_RELEASED = {"muscosal erythema": "Mucosal erythema", "anthrocosis": "Anthracosis"}


def respelt(name: str) -> str:
    """The release misspells two classes, which would otherwise be shown on screen."""
    return _AS_RELEASED.get(label_key(name), name)


def findings_of(names: Sequence[str]) -> AirwayFindings | None:
    """The task that all of these classes belong to, if there is one."""
    keys = {label_key(respelt(name)) for name in names}
    owners = (
        findings
        for findings, classes in CLASSES.items()
        if keys and keys <= set(map(label_key, (*classes, UNIONS[findings])))
    )
    return next(owners, None)
