"""Trains the starter: `python scripts/starter OUT SET...`. It takes about ten minutes on an H100.

The student is kept in OUT.work, and a second run only fits its thresholds and writes the bundle.
"""

import sys
from dataclasses import replace
from pathlib import Path

from loop import SIDE
from safetensors.torch import load_model, save_model
from student import train_student
from teacher import Teacher, train_teacher

from scopeline_models.datasets.choices import Part
from scopeline_models.datasets.labelled import read_set
from scopeline_models.datasets.rules import Rules
from scopeline_models.progress import silent
from scopeline_models.training.crops import prepare_crops
from scopeline_models.training.job import Job
from scopeline_models.training.plan import make_plan
from scopeline_models.training.publishing import Destination
from scopeline_models.training.recipe import IMAGENET, Recipe
from scopeline_models.training.start import Start
from scopeline_models.training.tuning import tune
from scopeline_models.training.writing import write_bundle

CAUTION = "Starter model: trained on colon polyps, not trained on ureteroscopy."


def main(out: Path, sets: list[Path]) -> None:
    work = out.with_suffix(".work")
    for folder in (out, work):
        folder.mkdir(parents=True, exist_ok=True)
    job = Job(
        labels=read_set(sets, Rules(), test_labels=False).required(sets),
        source=", ".join(folder.name for folder in sets),
        out=Destination(out, CAUTION),
        recipe=replace(Recipe(), start=IMAGENET, side=SIDE),
    )
    plan = make_plan(job.labels, job.splitting, SIDE * 5 // 4, work / "all.u8", silent, print)
    (split,) = plan.splits
    start, student = Start.of(job.recipe), work / "student.safetensors"
    model = start.model(job.labels.classes, weights=not student.exists())
    if student.exists():
        load_model(model, student)
    else:
        training = plan.crops.subset(split[Part.TRAIN])
        train_student(model, train_teacher(Teacher(pretrained=True), training), training)
        save_model(model, str(student))
    examples = [plan.examples[index] for index in split[Part.VAL]]
    validation = prepare_crops(examples, SIDE, work / "val.u8", silent, reuse=False)
    points = tune(model.eval(), validation, silent, plain=False)
    print(points[0].summary)
    write_bundle(job, start, model, points, plan, split, validation, out, "starter")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
