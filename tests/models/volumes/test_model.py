import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.errors import ScopelineError
from scopeline_models.progress import silent
from scopeline_models.runtime.bundle import load_bundle
from scopeline_models.runtime.scan_task import ScanTask
from scopeline_models.volumes.grids import Grid, canonical, like, volume_ml
from scopeline_models.volumes.outlining.channels import make_channels
from scopeline_models.volumes.outlining.model import ScanModel
from scopeline_models.volumes.outlining.sliding import slide
from scopeline_models.volumes.scoring.metrics import dice
from scopeline_models.volumes.subject import Subject
from support.kidneys import ORIENTATIONS
from support.scan_bundles import write_scan_bundle
from support.volumes import abdomen, as_mask, blank, chest, ellipsoid

sides = st.tuples(*[st.integers(1, 14)] * 3)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan models")
    return {task: ScanModel(write_scan_bundle(folder / task, task), task) for task in ScanTask}


@given(sides, st.tuples(*[st.integers(1, 8)] * 3))
def test_windows_cover_a_scan_of_any_size(shape, window):
    voxels = np.random.default_rng(0).random(shape, np.float32)

    def doubled(channels):
        assert channels["ct"].shape == window
        return {"twice": 2 * channels["ct"][None]}

    assert np.allclose(slide(doubled, {"ct": voxels}, window, silent)["twice"], 2 * voxels)


def test_every_axis_order_and_flip_gives_the_same_mask_on_the_scans_own_grid(models):
    mri, truth = abdomen()
    expected = models["kidney"].outline(Subject(mri)).masks["kidney"]
    assert dice(expected, truth) > 0.97
    for orientation in ORIENTATIONS:
        stored = sitk.DICOMOrient(mri, orientation)
        mask = models["kidney"].outline(Subject(stored)).masks["kidney"]
        assert mask.IsSameImageGeometryAs(stored)
        assert dice(canonical(mask), expected) == 1


def test_an_oblique_ct_meets_an_upright_pet_in_patient_coordinates(models):
    subject = chest()
    turn = sitk.Euler3DTransform((0, 0, 0), 0.3, 0.2, 0.4)
    oblique = sitk.Image(subject.image)
    oblique.SetDirection(turn.GetMatrix())
    oblique.SetOrigin(turn.TransformPoint(oblique.GetOrigin()))
    ct = sitk.Resample(subject.image, oblique, defaultPixelValue=-1000)
    truth = sitk.Resample(subject.structures["gtv"], ct, interpolator=sitk.sitkNearestNeighbor)
    assert dice(models["gtv"].outline(Subject(ct, subject.pet)).masks["gtv"], truth) > 0.88


def test_the_chain_falls_back_to_the_ct_alone(models):
    subject = chest()
    cold = replace(subject, pet=subject.pet * 0.1)
    alone, fused = (models["gtv"].outline(one) for one in (replace(subject, pet=None), cold))
    assert (alone.graph, fused.graph) == ("ct", "late")
    assert dice(alone.masks["gtv"], subject.structures["gtv"]) > 0.9
    assert (volume_ml(fused.masks["gtv"]), fused.doubt) == (0, 1)


def test_the_clinical_target_holds_tumour_and_nodes_even_in_air(models):
    subject = chest()
    found = models["ctv"].outline(replace(subject, image=subject.image * 0 - 1000)).masks["ctv"]
    assert dice(found, subject.structures["gtv"] | subject.structures["nodes"]) == 1


def test_a_missing_organ_is_named(models):
    subject = chest()
    del subject.structures["heart"]
    with pytest.raises(ScopelineError, match="no outline of 'heart'"):
        models["ctv"].outline(subject)


def test_distances_are_in_mm_negative_inside_and_keep_a_tiny_node():
    ct = blank((120, 120, 60), (1.0, 1.0, 2.0))
    tumour, node = ellipsoid(ct, (0, 0, 0), (20, 20, 20)), ellipsoid(ct, (45, 45, 45), (2, 2, 2))
    subject = Subject(ct, None, {"gtv": as_mask(tumour, ct), "nodes": as_mask(node, ct)})
    grid = Grid.over(ct, (4, 4, 4))
    scaled = make_channels(subject, ["target_distance"], grid)["target_distance"]
    distances = like(10 * np.sinh(2 * scaled), grid.blank)
    measured = [
        distances.EvaluateAtPhysicalPoint(p) for p in ((0, 0, 0), (-50, 0, 0), (46, 46, 46))
    ]
    assert -20 < measured[0] < -9
    assert measured[1:] == pytest.approx([31, 0], abs=2.5)


def test_a_speck_is_left_out_and_a_small_kidney_is_not(models):
    mri, truth = abdomen()
    speck, small = (
        ellipsoid(mri, (0, -60, 0), (14, 14, 14)),
        ellipsoid(mri, (70, -40, -50), [21] * 3),
    )
    voxels = np.where(speck | small, 300, sitk.GetArrayFromImage(mri))
    outlined = models["kidney"].outline(Subject(like(voxels, mri)))
    assert dice(outlined.masks["kidney"], truth | as_mask(small, mri)) > 0.99
    assert "stray pieces" in outlined.warnings[0]


def test_a_plane_that_the_model_never_learnt_is_refused(tmp_path):
    folder = write_scan_bundle(tmp_path / "coronal", "kidney", planes=["coronal"])
    with pytest.raises(ScopelineError, match="is axial, and the model has learnt only coronal"):
        ScanModel(folder, ScanTask.KIDNEY).outline(Subject(abdomen()[0]))


def test_a_bundle_of_the_wrong_kind_says_where_it_belongs(tmp_path, model):
    folder = write_scan_bundle(tmp_path / "tumours", "gtv")
    with pytest.raises(ScopelineError, match="for `scopeline targets`"):
        ScanModel(folder, ScanTask.KIDNEY)
    with pytest.raises(ScopelineError, match="model for 3D scans"):
        load_bundle(folder)
    with pytest.raises(ScopelineError, match="model for video"):
        ScanModel(model, ScanTask.KIDNEY)


def test_a_damaged_or_newer_bundle_is_refused(tmp_path):
    folder = write_scan_bundle(tmp_path / "tumours", "gtv")
    (folder / "late.onnx").unlink()
    with pytest.raises(ScopelineError, match=r"late\.onnx is missing"):
        ScanModel(folder, ScanTask.GTV)
    (folder / "bundle.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(ScopelineError, match="upgrade Scopeline"):
        ScanModel(folder, ScanTask.GTV)
