import pytest

from scopeline import ScopelineError
from scopeline_models.datasets.case_table import read_case_table


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "cas.csv").write_bytes(text.encode(encoding))
    return read_case_table(path)


@pytest.mark.parametrize(
    "text",
    [
        "case,Scope type\n007,digital\nrénal_2,fibre\n",
        "\ufeffCase ID;scope_type\r\n7; digital\r\n;\r\n\r\nRÉNAL 2.MP4;fibre\r\n",
        'Cases, by scope\n\nVIDEO\tScope Type\t\n"007"\tdigital\t\nre\u0301nal_2\tfibre\t\n',
        "sep=;\nscope type;case\ndigital;007\nscope type;case\nfibre;rénal_2\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    table = read(tmp_path, text)
    assert [table.cell(case, "scope type") for case in ("007", "rénal_2")] == ["digital", "fibre"]
    assert (len(table.rows), table.subgroups) == (2, ["scope type"])


def test_columns_that_could_name_a_person_are_no_subgroups(tmp_path):
    rows = "".join(f"c{n},p{n},Roe,1950,{n}{n},ureter,{n}\n" for n in range(20))
    assert read(tmp_path, f"case,patient,Surname,DOB,MRN,site,age\n{rows}").subgroups == ["site"]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("film,site\na,ureter\n", "utf-8", "no column headed 'case'"),
        ("case,site\na,ureter\nA,pelvis\n", "utf-8", "Row 3 .* repeats the case A"),
        ("case,site\na,ureter, left\n", "utf-8", "Row 2 .* more cells"),
        ("case,site,Site\na,b,c\n", "utf-8", "two columns under one heading"),
        ("case,site\nrénal,ureter\n", "cp1252", "save it as 'CSV UTF-8'"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(tmp_path, text, encoding, cause):
    with pytest.raises(ScopelineError, match=cause):
        read(tmp_path, text, encoding)


@pytest.mark.parametrize(
    "heading", ["PatientID", "Patient No.", "subject", "patient_id,Patient name"]
)
def test_the_patient_column_is_found_under_its_usual_headings(tmp_path, heading):
    assert read(tmp_path, f"Case no,{heading}\na,P1\n").patient("a") == "p1"


def test_a_column_with_a_value_for_each_patient_is_no_subgroup(tmp_path):
    text = "case,patient,NHS,sex\na,1,943,f\nb,1,943,f\nc,2,517,m\nd,3,208,f\n"
    assert read(tmp_path, text).subgroups == ["sex"]
