"""Settles, before any voxel is read, where each of a patient's structures will come from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scopeline_models.datasets.names import some_of
from scopeline_models.errors import ScopelineError
from scopeline_models.runtime.bundle import task_of
from scopeline_models.runtime.scan_task import ORGANS, ScanTask
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.patients.files import Named, PatientFiles, sort_files
from scopeline_models.volumes.patients.folders import Holding
from scopeline_models.volumes.patients.given_structures import GivenStructures, find_structures
from scopeline_models.volumes.patients.structure_names import Chosen
from scopeline_models.volumes.subject import CTV, GTV, NODES

type Models = Mapping[ScanTask, ScanModel]


@dataclass(frozen=True)
class Plan:
    files: PatientFiles
    given: GivenStructures


def open_models(folders: Sequence[Path]) -> Models:
    models: dict[ScanTask, ScanModel] = {}
    for folder in dict.fromkeys(folders):
        if (task := task_of(folder)).command != "targets":
            raise ScopelineError(
                f"{folder} is a {task} model, for `scopeline {task.command}`; give a gtv, ctv or "
                "organs one."
            )
        if task in models:
            raise ScopelineError(f"{folder} is a second {task} model; give one of each kind.")
        models[task] = ScanModel(folder, task)
    return models


def organs_outlined_by(models: Models) -> list[str]:
    model = models.get(ScanTask.ORGANS)
    return [tissue.name for tissue in model.manifest.classes] if model else []


def organs_needed_by(models: Models) -> Sequence[str]:
    return models[ScanTask.CTV].manifest.organs if ScanTask.CTV in models else ()


def structures_for(models: Models, named: Named, chosen: Chosen) -> list[str]:
    """All that a patient may come to have, the targets first."""
    for name in (GTV, CTV):
        if ScanTask(name) in models and (name in named.masks or name in chosen):
            raise ScopelineError(f"A {name} is given, and so is a {name} model; leave one out.")
    organs = (*ORGANS, *organs_needed_by(models), *organs_outlined_by(models))
    return [*dict.fromkeys((GTV, NODES, CTV, *organs, *named.masks, *chosen))]


def plan_for(holding: Holding, named: Named, chosen: Chosen, models: Models, *, pet: bool) -> Plan:
    files = sort_files(holding, named, pet=pet)
    made = [name for name in (GTV, CTV) if ScanTask(name) in models]
    wanted = [name for name in structures_for(models, named, chosen) if name not in made]
    given = find_structures(files, wanted, chosen)
    if models and files.ct is None:
        raise ScopelineError("There is a PET but no CT, which the models need; add the CT.")
    at_hand = {*given.origins, *made, *organs_outlined_by(models)}
    if CTV in made and (lacking := {GTV, *organs_needed_by(models)} - at_hand):
        raise lacks(sorted(lacking), given)
    if not (at_hand or (files.ct and files.pet)):
        raise ScopelineError(
            f"There is nothing to measure, and no model ships; {_ways(GTV, given)}"
        )
    return Plan(files, given)


def lacks(structures: Sequence[str], given: GivenStructures) -> ScopelineError:
    return ScopelineError(
        f"The ctv model needs {', '.join(structures)}, of which there is no outline; "
        + _ways(structures[0], given)
    )


def _ways(structure: str, given: GivenStructures) -> str:
    model = "a gtv" if structure == GTV else "an organs"
    there = f" The outlines there are: {some_of(given.names)}." if given.names else ""
    return (
        f"add an RTSTRUCT or {structure}.nii.gz to the folder, or give --mask {structure}=FILE, "
        f"--structure {structure}=NAME, or {model} --model from `scopeline targets train`.{there}"
    )
