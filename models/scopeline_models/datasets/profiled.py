"""Labelled pictures as a model gets them with a scope profile."""

from dataclasses import replace

from scopeline_calibration.field import find_field
from scopeline_models.datasets.labelled import LabelledSet
from scopeline_models.datasets.splits import evenly
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.profile import Profile

_TRIED = 40


def with_profile(labels: LabelledSet, profile: Profile | None) -> LabelledSet:
    if profile is None:
        return labels
    pictures = (example.picture() for example in evenly(labels.examples, _TRIED))
    misfits = [profile.misfit((p.shape[1], p.shape[0]), find_field(p)) for p in pictures]
    if all(misfits):
        raise ScopelineError(f"{misfits[0]}; choose another profile, or leave it out.")
    remark = (
        f"The profile “{profile.name}” corrects the pictures that it fits: {misfits.count('')} of "
        f"the {len(misfits)} tried."
    )
    examples = [replace(example, profile=profile) for example in labels.examples]
    return replace(labels, examples=examples, remarks=[*labels.remarks, remark])
