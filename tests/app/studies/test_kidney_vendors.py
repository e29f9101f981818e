import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scopeline.studies.anova import Anova, Repeatability
from scopeline.studies.kidney.table import read_vendor_table
from scopeline.studies.kidney.vendors import VendorStudy
from scopeline_models.errors import ScopelineError

# Peak flows of 17 people, twice on each of two meters (Bland and Altman, Lancet 1986).
WRIGHT = (
    (494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427),
    (490, 397, 512, 401, 470, 611, 415, 431, 638, 429, 420, 633, 275, 492, 165, 372, 421),
)
MINI = (
    (512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451),
    (525, 415, 508, 444, 500, 625, 460, 390, 642, 432, 420, 605, 227, 467, 268, 370, 443),
)


def by_subject(*repeats):
    return {str(number): scans for number, scans in enumerate(zip(*repeats, strict=True))}


def test_bland_and_altmans_own_figures_come_out():
    (once,) = VendorStudy.of(
        {"mini": by_subject(MINI[0]), "large": by_subject(WRIGHT[0])}
    ).between_vendors
    assert (once.bland_altman.bias, once.bland_altman.sd) == pytest.approx((-2.1, 38.8), abs=0.05)
    assert once.single_scan_limits is None

    twice = VendorStudy.of({"mini": by_subject(*MINI), "large": by_subject(*WRIGHT)})
    repeats = [vendor.repeatability.within_sd * 2**0.5 for vendor in twice.vendors]
    assert repeats == pytest.approx([28.2, 21.6], abs=0.06)
    (pair,) = twice.between_vendors
    assert pair.bland_altman.sd == pytest.approx(33.2, abs=0.05)
    assert np.ptp(pair.single_scan_limits) / 3.92 == pytest.approx(37.7, abs=0.06)


def test_both_anovas_count_a_subject_once_on_a_vendor():
    volumes = {"a": by_subject(*MINI), "b": by_subject(*WRIGHT) | {"only b": (300, 310, 305)}}
    study = VendorStudy.of(volumes)
    a, b = np.mean(MINI, 0), np.mean(WRIGHT, 0)
    one_way, paired = stats.f_oneway(a, [*b, 305]), stats.ttest_rel(a, b)
    assert (study.one_way_anova.f, study.one_way_anova.p) == pytest.approx(tuple(one_way))
    repeated = study.repeated_measures_anova
    assert (repeated.f, repeated.p) == pytest.approx((paired.statistic**2, paired.pvalue))
    assert (study.one_way_anova.df, repeated.df) == ((1, 33), (1, 16))
    assert "share 17 subjects" in study.figures["One-way ANOVA"]


def test_shrout_and_fleisss_ratings_give_their_mean_squares():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    anova = Anova.repeated(ratings)
    assert (anova.f, anova.df) == (pytest.approx(32.49 / 1.02, abs=0.05), (3, 15))
    assert Repeatability.of(ratings).icc == pytest.approx(0.17, abs=0.005)
    centring = np.eye(4) - 1 / 4
    roots = np.linalg.eigvalsh(centring @ np.cov(ratings, rowvar=False) @ centring)
    epsilon = roots.sum() ** 2 / (3 * np.square(roots).sum())
    assert anova.p_corrected == pytest.approx(stats.f.sf(anova.f, 3 * epsilon, 15 * epsilon))


@given(
    st.dictionaries(
        st.sampled_from("abc"),
        st.dictionaries(
            st.sampled_from("1234"),
            st.lists(st.sampled_from([0.1, 300.1, 412.7]), min_size=1, max_size=3),
            min_size=1,
        ),
        min_size=1,
    )
)
def test_too_few_or_equal_volumes_give_no_figure_rather_than_a_wrong_one(volumes):
    study = VendorStudy.of(volumes)
    assert "nan" not in str(study.figures) + repr(study)
    for anova in filter(None, (study.one_way_anova, study.repeated_measures_anova)):
        assert anova.f < 1e12


def table(tmp_path, text, *batches):
    (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return read_vendor_table(path, batches)


@pytest.mark.parametrize(
    "text",
    [
        "subject,vendor,repeat,total_ml\n7,GE,10,310.5\n7,GE,2,300\n7,Philips,1,320\n",
        "Study\nPatient ID;Make;Site;TKV (l)\n007;GE;x;0,3\n7;ge;y;0,3105\n7;Philips;z;0,32",
        "Subject,Age,GE 1,GE 2 (ml),philips\n7,61,300,310.5,320\nMean,61,300,310.5,320\n",
        "subject,vendor,tkv\n7\u200b,GE,300\n\u200e7,G\u00adE,310.5\n7 \ufeff,Philips,320\n",
        "id,vendor,left_ml,volume\n7,GE,1,300\n7,GE,1,310.5\n7,Philips,1,320\n8,GE,,n/a\n",
    ],
)
def test_tables_are_read_as_people_write_them(tmp_path, text):
    read = table(tmp_path, text)
    assert read.volumes == {"GE": {"7": [300, 310.5]}, "Philips": {"7": [320]}}
    assert not read.problems


def test_scans_are_looked_up_in_batches_and_bad_rows_are_named(tmp_path):
    (batch := tmp_path / "volumes.csv").write_text("scan,total_ml\np1_T2,300\n'-b,310\nfailed,\n")
    rows = "1,GE,p1/T2.nii.gz\n1,GE,-B\n2,GE,failed\n3,,p1_T2\n"
    read = table(tmp_path, f"subject,vendor,scan\n{rows}", batch)
    assert read.volumes == {"GE": {"1": [300, 310]}}
    assert [problem[:25] for problem in read.problems] == [
        "Row 4: --volumes has no v",
        "Row 5: It has no vendor; ",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject,vendor,repeat,tkv\n1,GE,1,300\n1,GE,1,310\n", "Rows 2 and 3"),
        ("subject,vendor,scan\n1,GE,a\n", "--volumes"),
        ("subject,vendor,left_ml\n1,GE,150\n", "no columns"),
        ("subject,vendor,tkv\n1,GE,big\n", "'big' is not a volume"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(tmp_path, text, cause):
    with pytest.raises(ScopelineError, match=cause):
        table(tmp_path, text)
