"""A training on scans, with its curves drawn."""

from collections.abc import Callable

from scopeline.reports.plots import write_training_curves
from scopeline_models.datasets.names import counted
from scopeline_models.progress import Progress
from scopeline_models.training.fit import CURVES_FILE
from scopeline_models.training.scans.train import ScanJob, train_on_scans


def train_and_plot(job: ScanJob, progress: Progress, say: Callable[[str], None]) -> None:
    patients = len({entry.patient for entry in job.entries})
    say(f"{counted(len(job.entries), 'labelled scan')} of {counted(patients, 'patient')}.")
    for bundle in train_on_scans(job, progress, say):
        write_training_curves(bundle / CURVES_FILE)
