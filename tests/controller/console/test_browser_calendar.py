"""In Chromium, staff keep the calendar in their own words, and see the week that it brings."""

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.field import instant
from tests.support.schedules import morning_bank

T = instant("2026-06-01T06:00:00-07:00")
CALENDAR = "/api/sites/main/calendar"


def open_week(page, with_days=False):
    """Each forecast is a process of its own, which a test of the form can do without."""
    if not with_days:
        page.route("**/week/days*", lambda route: route.fulfill(body=""))
    page.get_by_role("link", name="Week", exact=True).click()
    page.wait_for_url("**/week")  # and for its load, since the buttons show before their scripts have run


def say(page, **typed):
    for name, value in typed.items():
        control = page.locator(f"#entry [name={name}]")
        control.select_option(label=value) if control.evaluate("c => c.options") is not None else control.fill(value)


def save(page):
    page.locator("#entry .primary").press("Enter")


def act(page, name, confirm=None):
    page.get_by_role("button", name=name).press("Enter")
    if confirm:
        page.get_by_role("alertdialog").get_by_role("button", name=confirm).press("Enter")


def entries(api):
    return [(e["what"], e["when"]) for e in api.get(CALENDAR, params={"from": "2026-01-01"}).json()["entries"]]


def test_entries_are_added_changed_ended_and_removed_in_staffs_words(room, field, visit):
    page, wall, api = visit("dana"), visit("wall", "viewer"), room.client("operator", "sam")
    open_week(page)
    act(page, "Add an entry")
    say(page, reason="<b>Resurfacing</b>", capacity="Lanes closed", lanes_closed="5", lanes="4", roadway="Departures")
    say(page, when="Every week, at set hours", begins="22:00", ends="05:00")
    save(page)
    expect(page.locator("#entry .mistake")).to_contain_text("Lanes closed: is more than there are")
    expect(page.get_by_label("How many")).to_be_focused()
    say(page, lanes_closed="1")
    save(page)
    expect(page.locator("#entry-1")).to_contain_text("<b>Resurfacing</b>")

    act(page, "Add an entry")
    say(page, reason="Cruise ship", demand="A crowd", crowd="3000", roadway="Arrivals", end="2026-06-01T14:00")
    save(page)
    expect(page.locator("#entry-2")).to_be_visible()
    act(page, "Add an entry")
    say(page, reason="Low bridge", bars="May not show Use Arrivals", when="For good")
    save(page)
    expect(page.locator("#entry-3")).to_contain_text("In force")
    assert entries(api) == [
        ("Departures: 1 lane of 4 closed", "Mon-Fri 22:00-05:00, from 2026-06-01 06:00"),
        ("Use Arrivals barred", "from 2026-06-01 06:00, for good"),
        ("Arrivals: 3,000 people by 14:00", "2026-06-01 12:00 to 14:00"),
    ]
    expect(wall.locator("#calendar li")).to_contain_text(["In force for good", "Next, from 12:00"])

    act(page, "Change: Cruise ship")
    theirs = api.get(f"{CALENDAR}/2").json()["entry"] | {"people": 2000}
    api.put(f"{CALENDAR}/2", json=theirs).raise_for_status()
    say(page, crowd="3500")
    save(page)
    expect(page.get_by_role("alertdialog")).to_contain_text("sam has just changed it to Arrivals: 2,000 people")
    act(page, "Save anyway")
    expect(page.locator("#entry-2")).to_contain_text("3,500 people")

    field.interval(T)
    page.reload()
    act(page, "End now: Low bridge", confirm="End now")
    expect(page.locator("#entries summary")).to_contain_text("Over in the last 30 days (1)")
    act(page, "Remove: Cruise ship", confirm="Remove")
    expect(page.locator("#entry-2")).to_have_count(0)
    assert entries(api)[1:] == [("Use Arrivals barred", "2026-06-01 06:00 to 06:15")]
    log = api.get("/api/sites/main/audit", params={"kind": "calendar", "who": "dana"}).text
    assert all(deed in log for deed in ("Added entry 1", "Changed entry 2", "Ended entry 3", "Cancelled entry 2"))

    open_week(wall)
    expect(wall.locator("#entry-1")).to_be_visible()
    expect(wall.locator("main button")).to_have_count(0)


def test_saving_an_untouched_form_changes_nothing(room, visit):
    page, api = visit("dana"), room.client("operator")
    for fields in (
        {"roadway": "both", "capacity_percent": 0, "start": "2026-06-01T05:10:17", "end": "2026-11-01T01:30:00-08:00"},
        {"roadway": "both", "capacity_percent": 62.5, "demand_percent": 0, "repeat": "Sat,Sun 00:00-00:00"},
        {"roadway": "arrivals", "vehicles": 80, "demand_percent": 130, "bars": "use_arrivals", "end": "2026-06-02"},
    ):
        api.post(CALENDAR, json=fields | {"reason": 'It\'s "odd"'}).raise_for_status()
    before = api.get(CALENDAR).json()
    open_week(page)
    for number in (1, 2, 3):
        page.locator(f"#entry-{number} [data-open]").press("Enter")
        save(page)
        expect(page.locator("#entry")).to_be_hidden()
    assert api.get(CALENDAR).json() == before


def test_the_week_and_a_preview_fit_a_phone(room, visit):
    room.home.run("import", "flights", room.home.write("flights.csv", morning_bank("2026-06-02")))
    page, api = visit("dana", width=360), room.client("operator")
    api.post(CALENDAR, json={"reason": "Low bridge", "bars": "use_arrivals", "end": "2026-06-03"}).raise_for_status()
    open_week(page, with_days=True)
    expect(page.locator("#day-2026-06-02")).to_contain_text("With “Low bridge”, Departures is likely to jam")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    act(page, "Change: Low bridge")
    say(page, bars="May not show Use Departures")
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("It would save about")
    assert page.locator("#preview .scrolls").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert entries(api)[0][0] == "Use Arrivals barred"
    say(page, bars="May show either message")
    expect(page.locator("#preview")).to_be_empty()
    press(page, "Preview")
    expect(page.locator("#entry .mistake")).to_contain_text("The entry changes nothing")
