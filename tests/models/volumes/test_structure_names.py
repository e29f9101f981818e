import pytest
from hypothesis import given
from hypothesis import strategies as st

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.patients.structure_names import is_one_lung, names_of, passed_over

STRUCTURES = ("gtv", "nodes", "ctv", "lung", "heart", "spinal_canal")
WRITTEN = {
    "gtv": ["GTV", "GTV-1", "GTVp", "GTV_T", "GTV_Mass", "gtv tumour", "GTV_5040", "GTV 50.4Gy"],
    "nodes": ["GTVn", "GTV_LN", "GTV-N2", "GTVn_L", "GTV_LN_4R", "Lymph nodes", "nodes"],
    "ctv": ["CTV", "CTV_High", "CTVp", "CTV1"],
    "lung": ["Lungs", "Lung_L", "Lung-Right", "Lt Lung", "Total Lung", "lung_upper_lobe_left"],
    "heart": ["Heart", "HEART "],
    "spinal_canal": ["SpinalCord", "Spinal-Cord", "SpinalCanal", "spinal_canal", "Cord"],
}
USUAL = [name for names in WRITTEN.values() for name in names]
DERIVED = [
    *("PTV", "PTV_GTV", "ITV", "IGTV", "GTV+5", "GTV_5mm", "GTV_05", "GTV_old", "CTV-GTV"),
    *("Lungs-GTV", "Lung_L-PTV", "Lungs-ITV", "Heart_PRV", "Heart+3", "zHeart", "GTV_20240301"),
    *(
        "SpinalCord_PRV",
        "SpinalCord_05",
        "Cord+5mm",
        "PRV Cord",
        "VocalCord",
        "gtv" + "1" * 60 + "x",
    ),
]


def owners(name):
    return [structure for structure in STRUCTURES if names_of(structure, [name], {})]


def test_each_usual_name_is_one_structure_and_no_derived_name_is_any():
    for structure, names in WRITTEN.items():
        assert {name: owners(name) for name in names} == {name: [structure] for name in names}
    assert not [name for name in DERIVED if owners(name)]


@given(st.sampled_from(USUAL), st.sampled_from("_- "), st.permutations(DERIVED))
def test_letter_case_separators_and_company_change_nothing(name, mark, others):
    (structure,) = owners(name)
    respelt = name.swapcase().translate(str.maketrans("_- ", mark * 3))
    assert names_of(structure, [*others[:5], respelt, *others[5:]], {}) == [respelt]


def test_parts_are_united_and_the_more_exact_name_wins():
    names = ["Lung_L", "Lung_R", "GTV", "GTVp1", "GTVp2", "SpinalCord", "SpinalCanal"]
    assert names_of("lung", names, {}) == ["Lung_L", "Lung_R"]
    assert names_of("gtv", names, {}) == ["GTVp1", "GTVp2"]
    assert names_of("spinal_canal", names, {}) == ["SpinalCanal"]
    assert passed_over([*names, "LN 7", "PTV"], {}) == ["GTV", "LN 7"]


def test_a_chosen_name_must_exist_and_belongs_to_nothing_else():
    names, chosen = ["GTV-1", "GTV-2", "Cœur"], {"nodes": ["gtv_2"], "heart": ["Coeur"]}
    assert names_of("nodes", names, chosen) == ["GTV-2"]
    assert names_of("gtv", names, chosen) == ["GTV-1"]
    with pytest.raises(ScopelineError, match=r"No outline is called Coeur.*Cœur"):
        names_of("heart", names, chosen)


def test_one_lung_alone_is_noticed():
    assert is_one_lung(["Lung_L"])
    assert is_one_lung(["Right lung"])
    assert not any(map(is_one_lung, (["Lung-Left", "Lung_R"], ["Lungs"], ["Lung_Total"], [])))
