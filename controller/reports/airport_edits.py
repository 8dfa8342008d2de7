"""Reminders that an edit to the airport's file is not in the forecast."""

from pathlib import Path

from controller.reports.access_inputs import edit_words
from controller.storage.site import Site
from controller.usecases.airport_edits import unheeded_edits
from estimators.errors import InputError

_AS_A_SCENARIO = "If they really change, put the old figures back and give the new ones to `curbwise choice schedule`."


def airport_edit_notices(site: Site, config_folder: Path) -> list[str]:
    try:
        found = unheeded_edits(site, config_folder)
    except InputError as error:
        return [f"The airport's file could not be checked for edits. {error}"]
    if not found:
        return []
    install, notices = f"curbwise choice airport install {found.path}", []
    if found.not_installed:
        notices.append(
            f"These edits to {found.path} are not installed, and change nothing here: "
            f"{edit_words(found.airport, found.not_installed)}. {_AS_A_SCENARIO} Otherwise run `{install}`."
        )
    if found.cancelled:
        notices.append(
            f"Calibration cancels these installed edits, so travellers do not respond to them: "
            f"{edit_words(found.airport, found.cancelled)}. {_AS_A_SCENARIO} If the old ones were mistaken, run "
            f"`{install} --corrected`."
        )
    return notices
