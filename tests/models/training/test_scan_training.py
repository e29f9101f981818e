from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from scopeline_models.errors import ScopelineError, SeveralFaults
from scopeline_models.networks.psnn import PSNN
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.training.publishing import Destination
from scopeline_models.training.scans.graphs import channels_of, wiring_of
from scopeline_models.training.scans.patches import Patches
from scopeline_models.training.scans.prepared import prepare
from scopeline_models.training.scans.recipe import USUAL
from scopeline_models.training.scans.train import ScanJob, train_on_scans
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.scoring.scorer import Scorer
from scopeline_models.volumes.subject import Entry, Subject
from support.scan_bundles import write_scan_bundle
from support.volumes import abdomen, chest

TINY = {"spacing_mm": (8, 8, 8), "patch": (16, 16, 16), "width": 2, "batch": 2, "steps": 3}
TUMOURS = replace(USUAL[ScanTask.GTV], **TINY)


def entry(name, subject):
    return Entry(name, name, lambda: subject)


def without_pet(count):
    return [entry(f"p{seed}", replace(chest(seed), pet=None)) for seed in range(count)]


def patches_of(subject, recipe, folder, organs=None):
    channels = channels_of(wiring_of(recipe, pet=True))
    scan = prepare(entry("one", subject), recipe, channels, organs, folder / "scan.npy")
    return Patches([scan], recipe, channels, [0]), scan


def test_a_psnn_sums_its_levels_from_the_deepest_up():
    network = PSNN(2, classes=1, width=2).eval()
    voxels = torch.rand(1, 2, 16, 24, 32)
    with torch.no_grad():
        before = network(voxels)
        network.heads[2].bias += 1
        gains = [
            (new - old).mean().item() for new, old in zip(network(voxels), before, strict=True)
        ]
    assert [level.shape[-1] for level in before] == [32, 16, 8, 4]
    assert gains == pytest.approx([1, 1, 1, 0], abs=1e-5)


def test_patches_keep_image_and_truth_together_and_depend_on_their_number_alone(tmp_path):
    patches, _ = patches_of(chest(), replace(TUMOURS, spacing_mm=(4, 4, 5)), tmp_path)
    drawn = [patches[number] for number in range(30)]
    ct = np.concatenate([voxels[0][truth[0] > 0.99] for voxels, truth, _ in drawn])
    assert np.percentile(ct, 1) > 0.65  # The tumour's 180 HU; the tissue round it gives 0.28.
    assert np.array_equal(patches[7][0], drawn[7][0])
    places = [np.argwhere(truth[0] > 0.5).mean(0) for _, truth, _ in drawn if truth.max() > 0.5]
    assert np.std(places, 0).min() > 2


def test_artefacts_change_the_slices_and_leave_the_kidneys_place(tmp_path):
    mri, kidneys = abdomen()
    subject = Subject(mri, None, {"kidney": kidneys})
    spoilt, _ = patches_of(subject, USUAL[ScanTask.KIDNEY], tmp_path)
    clean, _ = patches_of(subject, replace(USUAL[ScanTask.KIDNEY], artefacts=False), tmp_path)
    assert all(np.array_equal(spoilt[n][1], clean[n][1]) for n in range(10))
    assert any(
        np.count_nonzero(spoilt[n][0] > 0.15) < 0.9 * np.count_nonzero(clean[n][0] > 0.15)
        for n in range(30)
    )


def test_an_organ_model_supplies_missing_organs_and_stands_in_for_given_ones(tmp_path):
    organs = ScanModel(write_scan_bundle(tmp_path / "organs", "organs"), ScanTask.ORGANS)
    subject, recipe = chest(), replace(USUAL[ScanTask.CTV], **TINY)
    del subject.structures["heart"]
    with pytest.raises(ScopelineError, match="There is no outline of 'heart'"):
        patches_of(subject, recipe, tmp_path)
    assert patches_of(subject, recipe, tmp_path, organs)[1].stand_ins == [2, 3, 4]


def test_folds_resume_after_an_interruption_and_score_each_patient_once(tmp_path):
    entries = without_pet(4)
    job = ScanJob(entries=entries, recipe=TUMOURS, out=Destination(tmp_path / "gtv"), folds=2)
    trained = []

    def interrupted(stage, done, total):
        if stage == "Writing the bundle":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train_on_scans(job, interrupted)
    (checkpoint,) = tmp_path.glob("*/fold1/*.ckpt")
    kept = torch.load(checkpoint)["state_dict"]["model.ct.heads.0.weight"]
    folds = train_on_scans(job, lambda stage, *_: trained.append(stage))

    assert "Training fold1" not in trained
    assert "Training fold2" in trained
    assert torch.equal(load_file(folds[0] / "weights.safetensors")["ct.heads.0.weight"], kept)
    assert [path.name for path in tmp_path.iterdir()] == ["gtv"]
    scorer = Scorer(tmp_path / "gtv", ScanTask.GTV)
    models = [scorer.add(one).own[0].model for one in entries]
    assert sorted(models) == ["gtv fold1"] * 2 + ["gtv fold2"] * 2
    # Under another name, a scan is still known by its voxels.
    renamed = [Entry("new", "new", one.read) for one in entries]
    assert sum(Scorer(folds[0], ScanTask.GTV).add(one) is None for one in renamed) == 2
    (folds[0] / "split.json").unlink()
    with pytest.raises(ScopelineError, match="whom it has learnt from"):
        Scorer(folds[0], ScanTask.GTV)


def test_every_bad_patient_is_named_at_once(tmp_path):
    entries = [*without_pet(2), *(entry(name, Subject(chest().image)) for name in "xy")]
    with pytest.raises(SeveralFaults) as caught:
        train_on_scans(ScanJob(entries=entries, recipe=TUMOURS, out=Destination(tmp_path / "m")))
    assert [fault[:22] for fault in caught.value.faults] == [
        f"{n}: There is no outline" for n in "xy"
    ]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [({"patch": (20, 16, 16)}, "multiples of 8"), ({"start": "imagenet"}, "no pretrained encoder")],
)
def test_a_wrong_recipe_is_refused_and_leaves_nothing(tmp_path, changed, cause):
    recipe = replace(TUMOURS, **changed)
    with pytest.raises(ScopelineError, match=cause):
        train_on_scans(
            ScanJob(entries=without_pet(2), recipe=recipe, out=Destination(tmp_path / "m"))
        )
    assert not any(tmp_path.iterdir())


def test_a_fixed_margin_is_chosen_on_the_other_patients(tmp_path):
    scorer = Scorer(write_scan_bundle(tmp_path / "ctv", "ctv"), ScanTask.CTV)
    wide, tight = chest(0), chest(1)
    tight.structures["ctv"] = tight.structures["gtv"]
    scorer.add(entry("wide", wide))
    scorer.add(entry("tight", tight))
    margins = {s.scan: s.agreement for s in scorer.scores() if s.method == "fixed margin"}
    assert margins["wide"].volume_difference_ml < -50 < 50 < margins["tight"].volume_difference_ml
