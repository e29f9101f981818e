"""A training job, with its curves drawn."""

from pathlib import Path

from scopeline.reports.plots import write_training_curves
from scopeline_models.progress import Progress
from scopeline_models.training.fit import CURVES_FILE
from scopeline_models.training.job import Job
from scopeline_models.training.plan import Say
from scopeline_models.training.train import train


def train_and_plot(job: Job, *, dry_run: bool = False, progress: Progress, say: Say) -> list[Path]:
    bundles = train(job, dry_run=dry_run, progress=progress, say=say)
    for bundle in bundles:
        write_training_curves(bundle / CURVES_FILE)
    return bundles
