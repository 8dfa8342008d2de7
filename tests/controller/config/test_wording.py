import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.config.wording import Wording, read_multi
from estimators.domain.vocabulary import Message

SIGN = '[sites.main.signs.gantry]\nhost = "127.0.0.1"\ncommunity = "s3cret"\n'
WORDING = "[sites.main.wording]\n"


@pytest.mark.parametrize(
    "typed", ["DEPARTURES\r\nFULL\r\n\r\n USE  ARRIVALS\n", [["DEPARTURES", "FULL"], ["USE ARRIVALS"]]]
)
def test_pages_are_centred_and_timed(typed):
    multi = Wording(use_arrivals=typed).multi(Message.USE_ARRIVALS)
    assert multi == "[pt30o0][jl3]DEPARTURES[nl]FULL[np]USE ARRIVALS"


@given(st.lists(st.sampled_from(["[", "]", "fl", "nl", "[np]", "[fl]", "A"]), min_size=1).map("".join))
def test_wording_stays_text(line):
    assert read_multi(Wording(use_arrivals=[line, line, "A"]).multi(Message.USE_ARRIVALS)) == f"{line}\n{line}\nA"


@pytest.mark.parametrize(
    ("multi", "message"),
    [
        ("[fo2]Departures[NL]full,[np][jl3]use arrivals", Message.USE_ARRIVALS),
        ("", Message.NONE),
        ("DO NOT[nl]USE ARRIVALS", None),
    ],
)
def test_the_same_words_from_another_system_are_recognised(multi, message):
    assert Wording().recognise(read_multi(multi)) is message


@pytest.mark.parametrize("line", ["BECAUSE DEPARTURES IS FULL", "DON'T USE DEPARTURES"])
def test_a_wording_may_name_the_full_roadway(line):
    assert Wording(use_arrivals=["TAKE LOWER LEVEL", line]).pages(Message.USE_ARRIVALS)[0][1] == line


def test_what_the_mutcd_only_advises_is_a_warning():
    assert Wording().advice() == []
    case, length = Wording(use_arrivals=["Use Arrivals", "DEPARTURES LEVEL IS FULL"]).advice()
    assert "upper case" in case
    assert "20 characters" in length


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (WORDING + 'use_arrivals = ["A", "B", "C", "D"]', "at most 2 pages of 3 lines"),
        (WORDING + 'use_arrivals = [["A"], ["B"], ["C"]]', "at most 2 pages of 3 lines"),
        (WORDING + 'use_arrivals = ""', "a page is empty"),
        (WORDING + 'use_arrivals = ["ARRIVÉES"]', "'É' is not in a sign's font"),
        (WORDING + 'use_arrivals = ["USE DEPARTURES"]', "sends drivers into the jam"),
        (WORDING + 'use_arrivals = ["USE DEPARTURES", "BECAUSE ARRIVALS", "IS FULL"]', "into the jam"),
        (WORDING + 'use_arrivals = ["DO NOT USE ARRIVALS", "USE DEPARTURE LEVEL"]', "into the jam"),
        (WORDING + 'use_arrivals = ["- - -"]', "it has no words"),
        (WORDING + 'use_arrivals = ["FULL"]\nuse_departures = "FULL"', "say the same"),
        (WORDING + "page_seconds = 1", "greater than or equal to 2"),
        (SIGN + "characters = 12", "signs.gantry: 'DEPARTURES FULL' has 15 characters, and the sign has room for 12"),
        (SIGN + "lines = 1", "the sign has 1"),
        (SIGN + "priority = 255", "less than or equal to 254"),
        (SIGN + "snmp_version = 3", "needs a username"),
        (SIGN + 'snmp_version = "v3"\nusername = "signs"', "gantry.auth_password: is required"),
        (SIGN + 'protocol = "IRIS"', "community has no effect"),
        (SIGN + SIGN.replace("gantry", "verge"), "are the same sign"),
        ("[sites.main.signs.gantry]", "host is required"),
    ],
)
def test_a_mistake_stops_the_start(home, tables, cause):
    refusal = home.configure(tables=tables).refusal("run")
    assert cause in refusal
    assert "s3cret" not in refusal
