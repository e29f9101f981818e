import cv2
import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate

from scopeline import ScopelineError
from scopeline.video.scan_file import MOST_FRAMES, ScanFile
from support.clips import write_clip
from support.ultrasound import region, write_dicom

RAMP = np.dstack([np.tile(np.linspace(0, 255, 64).astype(np.uint8), (48, 1))] * 3)
COLOURED = RAMP // np.uint8((1, 2, 4))


def encapsulated(syntax, *fragments, colours="YBR_FULL_422"):
    def change(dataset):
        dataset.PixelData, dataset.PhotometricInterpretation = encapsulate([*fragments]), colours
        dataset.file_meta.TransferSyntaxUID = syntax

    return change


def with_palette(dataset):
    dataset.PhotometricInterpretation = "PALETTE COLOR"
    for colour, divisor in (("Blue", 1), ("Green", 2), ("Red", 4)):
        table = (np.arange(256) // divisor * 256).astype("<u2")
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        setattr(dataset, f"{colour}PaletteColorLookupTableData", table.tobytes())


def deflated(dataset):
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian


JPEG = cv2.imencode(".jpg", COLOURED)[1].tobytes()
FORMS = {
    "rgb": (COLOURED, {}, COLOURED),
    "rle": (COLOURED, {"change": lambda dataset: dataset.compress(uid.RLELossless)}, COLOURED),
    "deflated": (COLOURED, {"change": deflated}, COLOURED),
    "jpeg": (COLOURED, {"change": encapsulated(uid.JPEGBaseline8Bit, JPEG, JPEG)}, COLOURED),
    "palette": (RAMP, {"grey": "MONOCHROME2", "change": with_palette}, COLOURED),
    "inverted": (~RAMP, {"grey": "MONOCHROME1"}, RAMP),
    "12 bits": (RAMP.astype(np.uint16) * 16, {"grey": "MONOCHROME2"}, RAMP),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_frame_comes_as_the_scanner_showed_it(tmp_path, form):
    stored, options, shown = FORMS[form]
    pictures = [*ScanFile(write_dicom(tmp_path / "IM1", [stored] * 2, **options)).pictures()]
    assert np.abs(np.subtract(pictures, [shown] * 2, dtype=int)).max() <= 4


def test_a_wrapped_video_keeps_its_region(tmp_path):
    video = write_clip(tmp_path / "clip.mp4", [COLOURED] * 3).read_bytes()
    change = encapsulated(uid.MPEG4HP41, video, colours="YBR_PARTIAL_420")
    regions = [region((0, 0, 63, 47), (0.2, 0.3))]
    file = ScanFile(write_dicom(tmp_path / "IM1", [COLOURED] * 3, regions, change=change))
    assert len([*file.pictures()]) == 3
    assert file.panes[0].scale == pytest.approx((0.2, 0.3))


def test_only_two_dimensional_regions_in_centimetres_are_panes(tmp_path):
    regions = [
        region((32, 0, 64, 40), (0.5, -0.25)),
        region((40, 5, 50, 20), (0.5, 0.25), kind=2),
        region((0, 2, 31, 40), (0.3, 0.3)),
        region((1, 2, 4, 30), (0, 0), kind=13, units=(0, 0)),
        region((0, 41, 63, 47), (0.1, 0.3), form=2, units=(4, 3)),
    ]
    panes = ScanFile(write_dicom(tmp_path / "IM1", [RAMP], regions)).panes
    assert [(pane.box, pane.scale) for pane in panes] == [
        ((0, 2, 32, 41), (0.3, 0.3)),
        ((32, 0, 64, 41), (0.5, 0.25)),
    ]


def test_the_scale_of_a_picture_that_was_shrunk_is_not_believed(tmp_path):
    file = ScanFile(write_dicom(tmp_path / "IM1", [RAMP], [region((0, 0, 127, 95), (0.2, 0.2))]))
    assert file.dicom.resized
    assert file.panes == []


@pytest.mark.parametrize(
    ("spacing", "regions", "scales", "aspect"),
    [
        ([0.5, 0.3], [], [(0.3, 0.5)], 0.6),
        ([1, 1], [], [], 1),
        ([0, 0.3], [], [], 1),
        (0.3, [], [], 1),
        ([0.5, 0.3], [region((0, 0, 127, 95), (0.3, 0.5))], [], 0.6),
        ([0.5, 0.5], [region((0, 0, 63, 47), (0.2, 0.2))], [(0.2, 0.2)], 1),
    ],
)
def test_pixel_spacing_stands_in_for_regions(tmp_path, spacing, regions, scales, aspect):
    def spaced(dataset):
        dataset.PixelSpacing = spacing

    file = ScanFile(write_dicom(tmp_path / "IM1", [RAMP], regions, change=spaced))
    assert ([pane.scale for pane in file.panes], file.pixel_aspect) == (scales, aspect)


@pytest.mark.parametrize("implicit", [True, False])
def test_a_file_needs_no_preamble(tmp_path, implicit):
    path = write_dicom(tmp_path / "IM1", [COLOURED], [region((0, 0, 63, 47), (0.2, 0.2))])
    dataset = dcmread(path)
    dataset.preamble = None
    del dataset.file_meta
    dataset.save_as(path, implicit_vr=implicit, little_endian=True)
    assert np.array_equal([*(file := ScanFile(path)).pictures()], [COLOURED])
    assert file.panes[0].scale == (0.2, 0.2)


def test_what_cannot_be_read_is_named(tmp_path):
    lossless = write_dicom(tmp_path / "a", [RAMP], change=encapsulated(uid.JPEGLosslessSV1, JPEG))
    endless = write_dicom(tmp_path / "b", [RAMP[:2, :2]] * (MOST_FRAMES + 1))
    (short := tmp_path / "c").write_bytes(write_dicom(short, [RAMP] * 2).read_bytes()[:-500])
    for path, cause in ((lossless, "as JPEG Lossless"), (endless, "trim"), (short, "cut short")):
        with pytest.raises(ScopelineError, match=cause):
            list(ScanFile(path).pictures())


def test_a_real_scanners_calipers_are_as_far_apart_as_it_says(real_data):
    for path in (real_data / "ultrasound/dicom").glob("*.dcm"):
        (pane,) = (file := ScanFile(path)).panes
        assert pane.scale.length(np.array([(460, 291), (499, 302)])) == pytest.approx(
            10.6, abs=0.05
        )
        assert next(file.pictures())[291, 460].min() > 200
