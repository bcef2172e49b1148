import pytest

from twokey.domain.errors import UserError
from twokey.router.outcomes import read_outcomes, read_prices

CLEAN = """\
task,tags,provider,model,reasoning,resolved,cost_usd
one,bug-fix css,p,small,,1,0.25
one,bug-fix css,p,big,high,0,1.125
two,docs,p,small,,0,0.75
two,docs,p,big,high,1,2
"""


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "runs.csv").write_bytes(text.encode(encoding))
    found = read_outcomes(path)
    return [(case.tags, {key.model: tuple(run) for key, run in case.runs.items()}) for case in found.cases]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "utf-8"),
        ("Results, March\n\n" + CLEAN + ",,,,,,\n\n", "utf-8"),
        (CLEAN.replace("cost_usd", "Cost (USD)").replace("task", " Task "), "utf-8"),
        (CLEAN.replace(",1,", ",TRUE,$").replace(",0,", ",no, "), "utf-8"),
        (CLEAN + CLEAN, "utf-8"),
        (f"```csv\n{CLEAN}Total,,,,,2,4.125\n```\n", "utf-8"),
        (CLEAN.replace("docs,p,big,high,1,2", "docs,P,Ｂig.,High,1,２"), "utf-8"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == [
        (("bugfix", "css"), {"small": (True, 0.25), "big": (False, 1.125)}),
        (("docs",), {"small": (False, 0.75), "big": (True, 2)}),
    ]


def test_a_missing_cost_is_the_models_mean(tmp_path):
    assert read(tmp_path, CLEAN.replace("0.75", "N/A"))[1][1]["small"] == (False, 0.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column 'task'"),
        (CLEAN.splitlines()[0], "no rows"),
        (CLEAN.replace("resolved", "resloved"), "Is 'resloved' meant"),
        (CLEAN.replace("tags", "Model"), "two columns named 'model'"),
        (CLEAN.replace(",0,0.75", ",maybe,0.75"), "line 4: resolved is 'maybe'"),
        (CLEAN.replace("0.75", "-1"), "line 4: cost_usd is '-1'"),
        (CLEAN.replace("0.75", "1e999"), "line 4: cost_usd"),
        (CLEAN.replace("0.75", "0,75"), "line 4: 8 values for 7 columns"),
        (CLEAN.replace("1.125", '"1,125"'), "line 3: .* reads two ways"),
        (CLEAN + "one,,p,small,,0,0.25\n", "line 6: small already has another outcome"),
        (CLEAN + "one,,p,new,,0,\n", "no row of new has a cost"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


def test_a_price_may_be_unknown_but_not_given_twice(tmp_path):
    (path := tmp_path / "prices.csv").write_text("model,usd_per_m_in,usd_per_m_out\nBig,5,25\nsmall,,\n")
    prices = read_prices(path)
    assert (prices["big"].output, prices["small"]) == (25, None)
    path.write_text(path.read_text() + "big,1,2\n")
    with pytest.raises(UserError, match="line 4: big already has another price"):
        read_prices(path)
