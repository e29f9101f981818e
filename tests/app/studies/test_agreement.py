import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from scopeline.reports.plots import round_range
from scopeline.studies.agreement import BlandAltman, OriginFit, Proportion, Screening
from scopeline.studies.bladder.table import read_scans

VOIDED, ESTIMATED = [20, 45, 50, 90, 100, 240, 400], [25, 55, 50, 80, 95, 260, 380]


def test_the_fit_is_that_of_scikit_learn():
    fit, x = OriginFit.of(VOIDED, ESTIMATED), np.c_[VOIDED]
    through_origin = LinearRegression(fit_intercept=False).fit(x, ESTIMATED)
    assert fit.slope == pytest.approx(through_origin.coef_[0])
    assert fit.r_squared == pytest.approx(through_origin.score(x, ESTIMATED))
    free = LinearRegression().fit(x, ESTIMATED)
    assert fit.pearson_r_squared == pytest.approx(free.score(x, ESTIMATED))
    assert fit.r_squared < fit.r_squared_uncentred < 1


def test_limits_of_agreement():
    spread = BlandAltman.of([10, 20, 30], [11, 23, 35])
    assert (spread.bias, spread.sd, *spread.limits) == pytest.approx((3, 2, -0.92, 6.92))


def test_a_volume_at_the_threshold_is_positive():
    low, high = (Screening.of(VOIDED, ESTIMATED, limit) for limit in (50, 100))
    assert (low.sensitivity.value, low.specificity.value) == (1, 0.5)
    assert (high.sensitivity.hits, high.sensitivity.total, high.specificity.value) == (2, 3, 1)


def test_wilsons_interval_as_newcombe_tabulates_it():
    interval = Proportion.of([True] * 81 + [False] * 182).interval
    assert interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_what_cannot_be_worked_out_is_left_out():
    assert (
        OriginFit.of([1], [1]) is BlandAltman.of([1], [1]) is OriginFit.of([0, 0], [1, 2]) is None
    )
    assert OriginFit.of([1, 2], [3, 3]).r_squared is None
    assert Screening.of([200], [210], 50).specificity is None


@given(st.lists(st.integers(-(10**6), 10**6).map(lambda n: n / 100), min_size=1, max_size=5))
def test_an_axis_holds_its_values(values):
    low, high = round_range(values)
    assert low - 1e-9 <= min(values) <= max(values) <= high
    assert low < high


def read(tmp_path, text):
    (path := tmp_path / "scans.csv").write_text(text, encoding="utf-8")
    return read_scans(path).rows


@pytest.mark.parametrize(
    "text",
    [
        "voided_ml,estimated_ml\n250.5,240",
        "\ufeffÉtude 2027\n\nPatient;Voided Volume (mL);ESTIMATE\n;;\n"
        "Roé;250,5 ml;240 cc\nTotal;250;240",
        "volume_ml\tvoided [l]\n240\t0,2505\nn/a\t-",
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text):
    assert [(row.voided_ml, row.estimated_ml) for row in read(tmp_path, text)] == [(250.5, 240)]


@pytest.mark.parametrize("cell", ["1,250", "1.250", "-3", "<50", "8 oz", "25000", "50-100"])
def test_a_doubtful_volume_is_named_with_its_row(tmp_path, cell):
    good, bad = read(tmp_path, f"voided;estimated\n1;1\n{cell};240")
    assert (good.problem, bad.number, bad.estimated_ml) == ("", 3, None)
    assert f"'{cell}'" in bad.problem


@pytest.mark.parametrize(
    ("cell", "beside", "ml"),
    [("4.125", "90.125", 4.125), ("4,125", "90,5", 4.125), ("1,250", "90.5", 1250)],
)
def test_the_column_tells_decimals_from_thousands(tmp_path, cell, beside, ml):
    assert read(tmp_path, f"voided;estimated\n1;{cell}\n1;{beside}")[0].estimated_ml == ml


def test_summaries_are_skipped_and_initials_are_not(tmp_path):
    labels = "SD", "Max", "Median lobe", "Mean (ml)", "SD", "Total volume", "Mean ± SD"
    (path := tmp_path / "scans.csv").write_text(
        "\n".join(["id,voided,estimated", *(f"{label},1,2" for label in labels), "AB,-,"])
    )
    scans = read_scans(path)
    assert ([row.number for row in scans.rows], [*scans.skipped]) == ([2, 3, 4], [5, 6, 7, 8, 9])


def test_each_view_may_have_its_own_scale_and_mask(tmp_path):
    headings = "Longitudinal,transverse,mm_per_pixel,sagittal_mm_per_pixel,Transverse mask"
    (row,) = read(tmp_path, f"{headings}\nb.png,1\\a.png,0.3,0.4x0.5,m.png")
    assert row.pictures == (tmp_path / "1/a.png", tmp_path / "b.png")
    assert [scale.on(1) for scale in row.scales] == [(0.3, 0.3), (0.4, 0.5)]
    assert row.masks == (tmp_path / "m.png",)
