import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.config.site import SiteSettings
from controller.config.wording import Wording, as_text, read_multi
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


@pytest.mark.parametrize(
    ("usual", "characters", "closed"),
    [
        (["Upper level full", "Use lower level"], 20, "Upper level closed\nUse lower level"),
        (["UPPER LEVEL FULL", "USE LOWER LEVEL"], 16, "\nUSE LOWER LEVEL"),
        ([["DEPARTURES", "LEVEL IS FULL"], ["USE", "ARRIVALS"]], 14, "USE\nARRIVALS"),
        (["USE ARRIVALS"], 20, "USE ARRIVALS"),
        (["UPPER LEVEL BUSY", "GO CAREFULLY"], 20, None),
    ],
)
def test_a_sites_own_wording_is_made_true_for_a_closure_or_else_the_site_is_told(usual, characters, closed):
    signs = {"gantry": {"host": "sign", "characters": characters}}
    site = SiteSettings(timezone="UTC", speed_unit="mph", wording={"use_arrivals": usual}, signs=signs)
    text = as_text(site.wording_on("gantry").closed.pages(Message.USE_ARRIVALS))
    assert (text, site.wording.recognise(text)) == (closed or "\n".join(usual), Message.USE_ARRIVALS)
    assert any("Set departures_closed" in note for note in site.wording_advice()) == (closed is None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(["USE DEPARTURES"], "departures_closed says USE DEPARTURES"), (["DEPARTURES LEVEL CLOSED"], "room for 20")],
)
def test_the_wording_for_a_closure_is_checked_like_the_rest(text, cause):
    with pytest.raises(ValueError, match=cause):
        SiteSettings(timezone="UTC", speed_unit="mph", wording={"departures_closed": text}, signs={"a": {"host": "a"}})
