import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estimators.choice import evaluate
from estimators.errors import InputError

NAN = np.nan
FRAME = pd.DataFrame(
    {"a": [0, 1, 2], "b": [3.0, NAN, -1], "class": [1, 2, 1], "car time": [5, 6, 7], "time.rail": [1, 2, 3]}
).assign(purpose=["Business", " holiday", None], owns=["yes", "No", "TRUE"])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2 * a ** 2 - 1e1 / 4", [-2.5, -0.5, 5.5]),
        ("0 < a <= 1", [0, 1, 0]),
        ("a in (0, 2) AND not a == 2", [1, 0, 0]),
        ("a not in [1]", [1, 0, 1]),
        ("(a == 0) | (a == 2) & (b < 0)", [1, 0, 1]),
        ("max(a, 1) + min(a, 1, 0.5) + abs(−1)", [2, 2.5, 3.5]),
        ("class * `car time` + time.rail", [6, 14, 10]),
        ("purpose == “business”", [1, 0, NAN]),
        ("purpose not in ('holiday', 'family')", [1, 0, NAN]),
        ("owns", [1, 0, 1]),
        ("b > 0", [1, NAN, 0]),
        ("b > 0 or a == 1", [1, 1, 0]),
        ("b > 0 and a != 1", [1, 0, 0]),
        ("(a != 1) * b", [3, 0, -1]),
        ("0 if missing(b) else b", [3, 0, -1]),
        ("log(a) if a > 0 else 0", [0, 0, np.log(2)]),
    ],
)
def test_arithmetic_conditions_text_and_blanks(formula, expected):
    np.testing.assert_allclose(evaluate(formula, FRAME), expected)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("open('a.txt')", "no function 'open'"),
        ("a.sum()", "no function"),
        ("(a).real", "not a complete|only do arithmetic"),
        ("a[0]", "only do arithmetic"),
        ("[x for x in a]", "not a complete"),
        ("a = 1", "Compare with =="),
        ("a ^ 2", r"power as \*\*"),
        ("a * 0,5", "decimals with a point"),
        ("a == 1 & b == 2", "`and` and `or`"),
        ("car time", "backticks"),
        ("log(a, 2)", "one value"),
        ("purpose * 2", "row 0: 'Business' in purpose is not a number"),
        ("purpos == 'x'", "Did you mean 'purpose'"),
        ("-" * 1000 + "a", "deeply nested"),
        ("a # was 2 * a\n + b", "# has no meaning"),
        ("(0 < " * 40 + "a" + " < 2)" * 40, "too large"),
        ("(" * 40 + "a" + " in (0, 1))" * 40, "too large"),
        ("9" * 400, "too large"),
        ("a + " * 2000 + "a", "longer than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_refused_with_its_cause(formula, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(formula, FRAME)


@pytest.mark.parametrize("text", ["Friend’s car", "Park–ride", "bus\\tram", "Gate #2"])
def test_text_and_names_are_taken_as_they_are_written(text):
    frame = pd.DataFrame({"mode": [text, "other"], text: [2, 3]})
    assert evaluate(f'(mode == "{text}") * `{text}`', frame).tolist() == [2, 0]


def test_a_word_processors_apostrophe_matches_a_plain_one():
    frame = pd.DataFrame({"mode": ["Friend’s car", "Friend's car", "taxi"]})
    assert evaluate("mode == “Friend's car”", frame).tolist() == [1, 1, 0]


def joined(inner):
    return st.tuples(inner, st.sampled_from(["+", "-", "*", "<", "==", ">="]), inner).map(lambda p: f"({' '.join(p)})")


@given(st.recursive(st.sampled_from(["a", "c", "2", "0.5", "-1"]), joined, max_leaves=8))
def test_an_expression_means_what_it_means_in_python(formula):
    frame = pd.DataFrame({"a": [0, 1, 2], "c": [2, -1, 2]})
    assert evaluate(formula, frame).tolist() == [eval(formula, row) for row in frame.to_dict("records")]


@pytest.mark.parametrize("name", ["travel  time", "travel\N{NO-BREAK SPACE}time", "travel\ntime"])
def test_backticks_name_a_column_whatever_spaces_it_has(name):
    frame = pd.DataFrame({name: [1, 2], "travel time": [5, 6]})
    assert evaluate(f" 2 *\n  `{name}`", frame).tolist() == [2, 4]
