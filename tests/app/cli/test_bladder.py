import csv
import json
import re
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer import BadParameter

from scopeline import ScopelineError
from scopeline.cli.main import app
from scopeline.studies.bladder.volume import BladderVolume
from support.clips import write_clip
from support.command import failure_line, printed_by, scopeline
from support.ultrasound import (
    RULER_X,
    Scanner,
    ellipsoid_ml,
    oval,
    region,
    write_bladder_bundle,
    write_dicom,
)

SCANNER, DEEPER = Scanner(), Scanner((0.6, 0.5))
A, B, C = 80, 90, 55
TRUTH = pytest.approx(ellipsoid_ml(A, B, C), rel=0.02)
ACROSS, ALONG, DEEP = SCANNER.mask((A, C)), SCANNER.mask((B, C), 30), DEEPER.mask((B, C), 30)
PAIR, MASKS, SCALE = ("t.png", "s.png"), ("--masks", "tm.png", "sm.png"), ("--mm-per-pixel", 0.4)
RULER = "--ruler", "10cm", "--marks"
WHOLE = (0, 0, 639, 479)
SCREENS = SCANNER.screen(ACROSS), SCANNER.screen(ALONG, seed=1)


@pytest.fixture(scope="module")
def by_model(tmp_path_factory):
    return "--model", write_bladder_bundle(tmp_path_factory.mktemp("bundles") / "<b>urine")


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(t=SCREENS[0], s=SCREENS[1], tm=ACROSS, sm=ALONG)


def save(**pictures):
    for name, picture in pictures.items():
        cv2.imwrite(f"{name}.png", picture)


def spaced(dataset):
    dataset.PixelSpacing = [0.5, 0.6]


def measured(*arguments):
    printed_by("bladder", *arguments, "--json", "v.json", "--force")
    return BladderVolume.read(Path("v.json"))


def test_the_command_measures_masks_and_says_all_that_it_used():
    run = scopeline("bladder", *PAIR, *MASKS, *SCALE, "--json", "new/v.json")
    assert (run.returncode, run.stderr) == (0, "")
    assert json.loads(Path("new/v.json").read_text())["volume_ml"] == TRUTH
    for words in ("(50 ml or more; 100 ml or more)", "0.5236 (π/6)", "0.4 mm a pixel, as given"):
        assert words in run.stdout


def test_without_a_model_it_says_how_to_train_one():
    assert "scopeline train DATA --modality" in failure_line(scopeline("bladder", *PAIR, *SCALE))


@pytest.mark.parametrize("paint", [np.zeros_like, np.copy, np.invert, lambda mask: mask * 0 + 128])
def test_masks_need_no_sector(paint):
    save(t=paint(ACROSS), s=paint(ALONG), tm=ACROSS // 255)
    volume = measured(*PAIR, *MASKS, *SCALE, "--out", "out")
    assert (volume.volume_ml, volume.warnings) == (TRUTH, ())


def test_a_model_outlines_and_the_coefficient_can_be_chosen(by_model):
    volume = measured(*PAIR, *by_model, *SCALE, "-k", 0.72)
    assert volume.volume_ml == pytest.approx(0.72 * A * B * C / 1000, rel=0.02)
    assert (volume.coefficient, volume.underestimate, volume.warnings) == (0.72, False, ())


def test_each_view_has_its_own_scale_from_any_source():
    save(s=DEEPER.screen(DEEP), sm=DEEP)
    assert "rulers differ" in measured(*PAIR, *MASKS, *SCALE).warnings[0]
    assert measured(*PAIR, *MASKS, *SCALE, "--mm-per-pixel", "0.6x0.5").volume_ml == TRUTH
    files = (
        write_dicom(Path("T"), SCREENS[:1], [region(WHOLE, SCANNER.scale)]),
        write_dicom(Path("S"), [DEEPER.screen(DEEP)], [region(WHOLE, DEEPER.scale)]),
    )
    assert measured(*files, *MASKS).volume_ml == TRUTH
    assert "file states 0.6 × 0.5" in measured(*files, *MASKS, *SCALE).warnings[0]
    write_dicom(
        files[1], [DEEPER.screen(DEEP)], change=lambda d: d.update({"PixelAspectRatio": [5, 6]})
    )
    marks = [part for end in (310, 260) for part in ("--marks", f"{RULER_X},60,{RULER_X},{end}")]
    assert measured(*files, *MASKS, "--ruler", "10cm", *marks).volume_ml == TRUTH


def test_one_dicom_file_holds_both_views_at_two_scales(by_model):
    regions = [region((640, 0, 1280, 479), DEEPER.scale), region(WHOLE, SCANNER.scale)]
    both = write_dicom(Path("both"), [np.hstack([SCREENS[0], DEEPER.screen(DEEP)])], regions)
    save(
        m=np.hstack([ACROSS, DEEP]),
        tm=np.hstack([ACROSS, 0 * DEEP]),
        sm=np.hstack([0 * DEEP, DEEP]),
    )
    for way in (by_model, MASKS, ("--masks", "m.png", "m.png")):
        assert measured(both, *way).volume_ml == measured(both, both, *way).volume_ml == TRUTH
    assert measured(both, *by_model, "--swap-panes").b_mm == pytest.approx(A, rel=0.01)


@pytest.mark.parametrize("shown", [np.s_[:, :], np.s_[170:380, 190:450]], ids=["fans", "abutting"])
def test_a_dual_pane_picture_is_parted_without_regions(by_model, shown):
    save(both=np.hstack([screen[shown] for screen in SCREENS]))
    volume = measured("both.png", *by_model, *SCALE)
    assert (volume.volume_ml, volume.sagittal.pane, volume.warnings) == (TRUTH, 2, ())


def test_plain_masks_hold_two_panes_with_one_label_or_two():
    save(m=np.hstack([ACROSS, ALONG]), labelled=np.hstack([ACROSS // 255, ALONG // 255 * 2]))
    for masks in (("m.png", "m.png"), ("labelled.png", "labelled.png"), ("m.png", "labelled.png")):
        volume = measured("m.png", "--masks", *masks, *SCALE)
        assert (volume.volume_ml, volume.warnings) == (TRUTH, ())


def test_a_cyst_is_no_second_pane(by_model):
    pieces = SCANNER.mask((62, 40), middle=(320, 170)) | SCANNER.mask((28, 22), middle=(320, 350))
    save(t=SCANNER.screen(pieces), tm=pieces)
    for way in (by_model, ("--masks", "tm.png", "tm.png")):
        with pytest.raises(ScopelineError, match="shows one bladder"):
            measured("t.png", *way, *SCALE)


def test_pixel_spacing_gives_the_scale_or_the_pixels_shape():
    save(tm=DEEPER.mask((A, C)), sm=DEEP)
    files = [
        write_dicom(Path(name), [DEEPER.screen(cv2.imread(mask, 0))], change=spaced)
        for name, mask in (("T", "tm.png"), ("S", "sm.png"))
    ]
    volume = measured(*files, *MASKS)
    assert (volume.volume_ml, volume.sagittal.scale_source) == (TRUTH, "pixel_spacing")
    assert measured(*files, *MASKS, *RULER, "615,60,615,260").volume_ml == TRUTH


def test_one_picture_twice_or_one_scale_for_two_sizes_is_doubted():
    (doubt,) = measured("t.png", "t.png", "--masks", "tm.png", "tm.png", *SCALE).warnings
    assert "the same picture" in doubt
    save(s=SCREENS[1][::2, ::2], sm=ALONG[::2, ::2])
    for scale in (SCALE, (*RULER, "300,10,300,230")):
        assert "640×480 and 320×240" in measured(*PAIR, *MASKS, *scale).warnings[0]


def test_the_fullest_frame_of_a_clip_is_measured(by_model):
    sweep = [SCANNER.mask((A * share, C * share)) for share in (0.01, 0.7, 1, 0.8)]
    clip = write_clip(Path("t.mp4"), [*map(SCANNER.screen, sweep)], pixel_format="yuv444p")
    cine = write_dicom(Path("S"), [SCANNER.screen(), SCREENS[1]])
    volume = measured(clip, cine, *by_model, *SCALE)
    assert (volume.volume_ml, volume.transverse.frame, volume.sagittal.frame) == (TRUTH, 3, 2)
    Path("masks").mkdir()
    save(**{f"masks/{number}": mask for number, mask in enumerate(sweep)})
    assert measured(clip, "s.png", "--masks", "masks", "sm.png", *SCALE).transverse.frame == 3


def test_a_videos_oblong_pixels_are_not_stretched_twice(by_model):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(6, 5)

    clip = write_clip(Path("s.mp4"), [DEEPER.screen(DEEP)], pixel_format="yuv444p", configure=tag)
    for scale in ("0.5", "0.6x0.5"):
        assert measured("t.png", clip, *by_model, *SCALE, SCALE[0], scale).volume_ml == TRUTH


def test_a_clip_in_which_the_depth_changes_has_no_one_scale(by_model):
    clip = write_dicom(Path("T"), [SCREENS[0], *[DEEPER.screen(DEEP)] * 3])
    with pytest.raises(ScopelineError, match="changes at frame 2"):
        measured(clip, "s.png", *by_model, *SCALE)


@pytest.mark.parametrize("middle", [(145, 290), (320, 425)], ids=["side", "bottom"])
def test_a_bladder_cut_off_is_an_underestimate_and_never_under_a_threshold(by_model, middle):
    cut = SCANNER.mask((50, 40), middle=middle)
    save(
        t=SCANNER.screen(cut), tm=cut, sm=(small := SCANNER.mask((60, 45))), s=SCANNER.screen(small)
    )
    for way in (by_model, MASKS):
        volume = measured(*PAIR, *way, *SCALE)
        assert (volume.transverse.cut_off, volume.sagittal.cut_off) == (True, False)
        assert (volume.at_least_50_ml, volume.at_least_100_ml) == (True, None)
        assert volume.amount.startswith("at least")


def test_without_a_sector_the_pictures_edge_cuts_off():
    save(t=0 * ACROSS, tm=oval((640, 480), SCANNER.scale, (60, 200), (A, C)))
    assert measured(*PAIR, *MASKS, *SCALE).underestimate


def test_a_volume_is_never_rounded_across_a_threshold():
    volume = measured(*PAIR, *MASKS, *SCALE)
    nearly = 99.97 / volume.volume_ml * volume.coefficient
    volume = BladderVolume.of(volume.transverse, volume.sagittal, nearly)
    assert (volume.amount, volume.sides) == ("99.9 ml", "50 ml or more; under 100 ml")


def test_nothing_is_written_without_a_scale_or_a_bladder(by_model, model):
    save(
        empty=0 * ACROSS,
        none=SCANNER.screen(),
        small=ACROSS[::2, ::2],
        two=ACROSS // 255 + ALONG // 255,
    )
    others = write_bladder_bundle(Path("others"), ("prostate", "gallbladder"))
    for arguments, cause in {
        (*PAIR, *MASKS): "no millilitres",
        (write_dicom(Path("T"), SCREENS[:1]), "s.png", *by_model): "no ultrasound region",
        ("t.png", "none.png", *by_model, *SCALE): "No bladder was found in none.png",
        ("t.png", *by_model, *SCALE): "shows one bladder",
        (*PAIR, "--masks", "tm.png", "empty.png", *SCALE): "empty.png is empty",
        (*PAIR, "--masks", "tm.png", "small.png", *SCALE): "is 320×240, but s.png is 640×480",
        (*PAIR, "--masks", "tm.png", "two.png", *SCALE): "paint the bladder alone",
        (*PAIR, *MASKS, *RULER, "615,60,615,3000"): "615,3000 is outside t.png",
        (*PAIR, "--model", model, *SCALE): "for scope video",
        (*PAIR, "--model", others, *SCALE): "no class called bladder",
    }.items():
        with pytest.raises(ScopelineError, match=cause):
            measured(*arguments)
    assert not Path("v.json").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        (*PAIR, "--table", "a.csv"),
        (*PAIR, *MASKS, "--mm-per-pixel", 0),
        (*PAIR, *MASKS, *SCALE * 3),
        (*PAIR, *MASKS, *SCALE, "--ruler", "10cm"),
        (*PAIR, *MASKS, "--ruler", 10),
        (*PAIR, *MASKS, *SCALE, "-k", 52),
        (*PAIR, *MASKS, "--model", "starter"),
    ],
)
def test_wrong_usage(arguments):
    with pytest.raises(BadParameter):
        printed_by("bladder", *arguments)


def test_what_is_written_names_nobody_and_is_not_overwritten(by_model):
    named = write_dicom(Path("ROE Jane.dcm"), SCREENS[:1], [region(WHOLE, SCANNER.scale)])
    arguments = "bladder", named, "s.png", *by_model, *SCALE
    printed_by(*arguments, "--out", "out")
    page = Path("out/report.html").read_text()
    assert "ROE" not in re.sub('src=".*?"', "", page) + Path("out/bladder.json").read_text()
    assert page.count("data:image/jpeg") == 2
    assert "&lt;b&gt;urine" in page
    shared = cv2.imread("out/transverse.png")
    assert not shared[:100, :100].any()
    assert (shared[200:500] > 180).all(2).sum(1).max() > 40  # The caliper's dotted line.
    with pytest.raises(ScopelineError, match="--force"):
        printed_by(*arguments, "--out", "out")
    with pytest.raises(ScopelineError, match="needed as it is"):
        printed_by(*arguments, "--json", "s.png", "--force")


def test_a_table_is_measured_against_voided_volumes_and_a_bad_row_stops_no_other(by_model, capsys):
    rows = [f"ROE;t.png;s.png;{scale};{ml}" for scale, ml in (("", 200), ("0,2", 60), ("0,3", 90))]
    headings = "name;transverse;longitudinal;mm per pixel;voided (ml)"
    Path("scans.csv").write_text("\n".join([headings, "ROE;ROE.png;s.png;;70", *rows]))
    with pytest.raises(AssertionError):  # Its exit status is 1.
        printed_by("bladder", "--table", "scans.csv", *by_model, *SCALE, "--out", "out")
    assert "Row 2: ROE.png does not exist" in capsys.readouterr().err
    figures = json.loads(Path("out/bladder.json").read_text())
    estimates = ellipsoid_ml(A, B, C) * np.array([1, 1 / 8, 27 / 64])
    slope = estimates @ (voided := np.array([200, 60, 90])) / (voided @ voided)
    assert (figures["compared"], figures["fit"]["slope"]) == (3, pytest.approx(slope, rel=0.02))
    assert [test["sensitivity"]["hits"] for test in figures["screening"]] == [2, 1]
    with Path("out/volumes.csv").open(encoding="utf-8-sig") as file:
        assert [bool(row["volume_ml"]) for row in csv.DictReader(file)] == [False, True, True, True]
    page = re.sub('src=".*?"', "", Path("out/report.html").read_text())
    assert (page.count("<svg"), page.count("<circle"), page.count("<img")) == (2, 6, 6)
    assert "ROE" not in page + Path("out/bladder.json").read_text()


def test_one_views_mask_never_stands_for_the_others(capsys):
    Path("scans.csv").write_text("transverse,sagittal,transverse_mask\nt.png,s.png,tm.png\n")
    with pytest.raises(AssertionError):
        printed_by("bladder", "--table", "scans.csv", *SCALE)
    assert "Row 2: It has one mask for two pictures" in capsys.readouterr().err


def test_a_rows_scale_for_one_view_leaves_the_option_for_the_other():
    headings = "transverse,sagittal,transverse_mask,sagittal_mask,transverse_mm_per_pixel"
    Path("scans.csv").write_text(f"{headings}\nt.png,s.png,tm.png,sm.png,0.2\n")
    printed_by("bladder", "--table", "scans.csv", *SCALE, "--json", "v.json")
    assert 2 * json.loads(Path("v.json").read_text())["scans"][0]["volume_ml"] == TRUTH


def test_rows_that_are_left_out_are_named(capsys):
    Path("scans.csv").write_text("id,voided,estimated\nA,40,44\nB,unable,12\nMean,40,28\n")
    assert app(["bladder", "--table", "scans.csv"], standalone_mode=False) == 1
    printed = capsys.readouterr()
    assert "Row 3: 'unable' is not a volume" in printed.err
    for words in ("Row 4 is skipped: 'Mean'", "Scans: 2, of which 1 compared", "1 not measured"):
        assert words in printed.out


def test_estimates_in_a_table_need_no_model():
    Path("scans.csv").write_text("voided_ml,estimated_ml\n40,44\n200,220\n")
    assert "Slope through the origin: 1.100" in printed_by("bladder", "--voided", "scans.csv")
