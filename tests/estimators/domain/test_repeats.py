import pytest

from estimators.domain.repeats import Repeat


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("daily 4:00-7:00pm", "daily 16:00-19:00"),
        ("daily 9:00-5:00pm", "daily 09:00-17:00"),
        ("Fri 10:00-5:00am", "Fri 22:00-05:00"),
        ("Fri 1:00pm-5:00", "Fri 13:00-17:00"),
        ("Fri 10:00pm-5:00", "Fri 22:00-05:00"),
        ("Fri 04:00-7:00pm", "Fri 04:00-19:00"),
        ("Fri,Sun 24:00-05:00", "Mon,Sat 00:00-05:00"),
        ("Fri 22:00-24:00", "Fri 22:00-00:00"),
    ],
)
def test_hours_mean_what_people_mean_by_them(typed, meant):
    assert str(Repeat.parse(typed)) == meant


def test_a_long_cell_is_refused_at_once():
    with pytest.raises(ValueError, match="longer than the limit"):
        Repeat.parse("," * 100_000)
