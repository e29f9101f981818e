"""Many patients, of whom one that fails is named while the rest go on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from scopeline.reports.contact_sheet import Card
from scopeline.reports.targets import patient_card
from scopeline.studies.targets import PatientTargets, Targets, UsedModel
from scopeline.workflows.targets.chain import run_chain
from scopeline.workflows.targets.plan import Plan, open_models, plan_for, structures_for
from scopeline.workflows.targets.saving import Outputs
from scopeline_models.datasets.names import some_of
from scopeline_models.errors import ScopelineError, one_line
from scopeline_models.progress import Progress, silent
from scopeline_models.volumes.patients.files import Named
from scopeline_models.volumes.patients.folders import find_patients
from scopeline_models.volumes.patients.privacy import without_paths
from scopeline_models.volumes.patients.structure_names import Chosen


class Batch:
    """Making one checks the models, the outputs and each patient's parts, and writes nothing."""

    def __init__(
        self,
        paths: Sequence[Path],
        named: Named,
        chosen: Chosen,
        bundles: Sequence[Path],
        *,
        out: Path | None,
        json: Path | None,
        force: bool,
        pet: bool = True,
        progress: Progress = silent,
    ) -> None:
        for path in named.paths:
            if not path.exists():
                raise ScopelineError(f"{path} does not exist; check the path.")
        self._models, self._progress = open_models(bundles), progress
        self._outputs = Outputs(out, json, structures_for(self._models, named, chosen), force)
        holdings = find_patients(paths, progress)
        names = [holding.name for holding in holdings]
        if named.paths and len(holdings) > 1:
            raise ScopelineError(
                f"--pet, --pet-ct, --rtstruct and --mask are for one patient, and these are "
                f"{len(holdings)} ({some_of(names)}); give one."
            )
        inputs = [*paths, *named.paths, *(path for each in holdings for path in each.paths)]
        self._outputs.check(names, inputs)
        self._holdings = dict(zip(names, holdings, strict=True))
        self.plans: list[Plan] = []
        self.failures: dict[str, str] = {}
        for holding in holdings:
            try:
                self.plans.append(plan_for(holding, named, chosen, self._models, pet=pet))
            except (ScopelineError, OSError) as error:
                self.failures[holding.name] = one_line(error)

    def run(
        self, done: Callable[[PatientTargets], None], failed: Callable[[str, str], None]
    ) -> Targets:
        """Nothing is written unless a patient has a result."""
        for name, cause in self.failures.items():
            failed(name, cause)
        patients: list[PatientTargets] = []
        cards: list[Card] = []
        for number, plan in enumerate(self.plans):
            self._progress("Patients", number, len(self.plans))
            try:
                patient, card = self._one(plan)
            except (ScopelineError, OSError) as error:
                self.failures[plan.files.name] = one_line(error)
                failed(plan.files.name, one_line(error))
                continue
            patients.append(patient)
            cards += filter(None, [card])
            done(patient)
        used = [
            UsedModel.model_validate(model.manifest, from_attributes=True)
            for model in self._models.values()
        ]
        failures = {
            name: without_paths(cause, self._holdings[name])
            for name, cause in self.failures.items()
        }
        targets = Targets(patients=patients, failures=failures, models=used)
        if patients:
            self._outputs.save_batch(targets, cards)
        return targets

    def _one(self, plan: Plan) -> tuple[PatientTargets, Card | None]:
        if plan.files.pet_ct:
            self._progress(f"Registering the CTs of {one_line(plan.files.name)}", 0, None)
        found, patient = run_chain(plan, self._models, self._progress)
        if self._outputs.out is None:
            return patient, None
        models = ", ".join(model.manifest.name for model in self._models.values())
        warnings = self._outputs.save_patient(patient.name, found, models)
        patient = patient.changed(warnings=(*patient.warnings, *warnings))
        scan, pet = found.patient.scan.image, found.patient.pet_on_grid
        return patient, patient_card(patient, scan if plan.files.ct else None, pet, found.masks)
