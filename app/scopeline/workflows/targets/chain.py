"""One patient through the chain: PET, then the tumour, the organs and the clinical target."""

from dataclasses import dataclass, field, replace

import SimpleITK as sitk

from scopeline.studies.targets import PatientTargets, Structure, title_of
from scopeline.workflows.targets.plan import (
    Models,
    Plan,
    lacks,
    organs_needed_by,
    organs_outlined_by,
)
from scopeline_models.progress import Progress, silent
from scopeline_models.runtime.scan_manifest import CT_ALONE
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.volumes.grids import volume_ml
from scopeline_models.volumes.patients.reading import Patient, read_patient
from scopeline_models.volumes.subject import CTV, GTV, NODES

_TARGETS = (GTV, NODES, CTV)
_WHOLLY_COVERED = 0.95


@dataclass
class Outlines:
    """A patient's masks so far, each with its figures."""

    patient: Patient
    masks: dict[str, sitk.Image] = field(default_factory=dict)
    structures: dict[str, Structure] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, mask: sitk.Image, source: str, doubt: float | None = None) -> None:
        self.masks[name] = mask
        self.structures[name] = Structure(
            volume_ml=volume_ml(mask), source=source, by_model=doubt is not None, doubt=doubt
        )

    def has(self, name: str) -> bool:
        return name in self.structures and self.structures[name].volume_ml > 0


def run_chain(
    plan: Plan, models: Models, progress: Progress = silent
) -> tuple[Outlines, PatientTargets]:
    patient = read_patient(plan.files, plan.given)
    found = Outlines(patient, warnings=[*patient.warnings])
    for name, mask in patient.masks.items():
        found.add(name, mask, str(plan.given.origins[name]))

    def run(task: ScanTask, names: list[str]) -> None:
        model = models[task]
        drawn = {name: mask for name, mask in found.masks.items() if found.has(name)}
        outlined = model.outline(replace(patient.subject(), structures=drawn), progress)
        source = f"model {model.manifest.name}"
        if task is ScanTask.GTV:
            source += ", from CT alone" if outlined.graph == CT_ALONE else ", from CT and PET"
        if task is ScanTask.CTV:
            source += f", round the GTV {'and' if NODES in drawn else 'with no'} nodes"
        for name in names:
            found.add(name, outlined.masks[name], source, outlined.doubts[name])
            if name in outlined.remarks:
                found.warnings.append(f"From the {task} model: {outlined.remarks[name]}")

    if ScanTask.GTV in models:
        run(ScanTask.GTV, [GTV])
        if patient.pet is None:
            found.warnings.append(
                "No pet.nii.gz or PET series is in use, so the GTV comes from the CT alone."
            )
    if organs := [name for name in organs_outlined_by(models) if not found.has(name)]:
        run(ScanTask.ORGANS, organs)
    if ScanTask.CTV in models and found.has(GTV):
        if lacking := [name for name in organs_needed_by(models) if not found.has(name)]:
            raise lacks(lacking, plan.given)
        run(ScanTask.CTV, [CTV])
    if not found.has(GTV):
        found.warnings.append(_no_gtv(found, models))
    return found, _measured(plan.files.name, found)


def _no_gtv(found: Outlines, models: Models) -> str:
    so = ", so there is no CTV" if ScanTask.CTV in models else ""
    if ScanTask.GTV in models:
        return f"The model found no tumour{so}. That does not show that there is none."
    return f"The GTV is empty{so}." if GTV in found.masks else "No GTV is given, nor a gtv model."


def _measured(name: str, found: Outlines) -> PatientTargets:
    pet, suv_max, warnings = found.patient.pet, None, [*found.warnings]
    if pet and found.has(GTV):
        suv_max, covered = pet.highest_in(found.masks[GTV])
        if covered < _WHOLLY_COVERED:
            warnings.append(f"The PET covers only {covered:.0%} of the GTV.")
    for target in filter(found.has, (GTV, NODES) if found.has(CTV) else ()):
        held = volume_ml(found.masks[target] & found.masks[CTV]) / volume_ml(found.masks[target])
        if held < _WHOLLY_COVERED:
            warnings.append(f"The given CTV holds only {held:.0%} of the {title_of(target)}.")
    warnings += [
        f"The outline of {title_of(each)} is empty."
        for each in found.structures
        if each != GTV and not found.has(each)
    ]
    in_order = [*filter(found.structures.__contains__, _TARGETS), *found.structures]
    return PatientTargets(
        name=name,
        structures={each: found.structures[each] for each in in_order},
        gtv_suv_max=suv_max,
        pet=pet.how if pet else None,
        registration=pet.figures if pet else None,
        warnings=tuple(dict.fromkeys(warnings)),
    )
