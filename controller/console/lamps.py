"""Text as the lamps of a roadside sign: characters of 5 by 7, drawn as one SVG path of dots."""

from functools import lru_cache
from typing import NamedTuple

from controller.config.wording import as_text
from controller.storage.site import Site
from estimators.domain.vocabulary import Message

# Each character's seven rows from the top, as one base-32 digit a row: its five bits are the five lamps.
_GLYPHS = {
    "A": "ehhvhhh", "B": "uhhuhhu", "C": "ehggghe", "D": "uhhhhhu", "E": "vgguggv", "F": "vgguggg", "G": "ehgnhhf",
    "H": "hhhvhhh", "I": "e44444e", "J": "72222ic", "K": "hikokih", "L": "ggggggv", "M": "hrllhhh", "N": "hhpljhh",
    "O": "ehhhhhe", "P": "uhhuggg", "Q": "ehhhlid", "R": "uhhukih", "S": "fgge11u", "T": "v444444", "U": "hhhhhhe",
    "V": "hhhhha4", "W": "hhhllla", "X": "hha4ahh", "Y": "hha4444", "Z": "v1248gv", "0": "ehjlphe", "1": "4c4444e",
    "2": "eh1248v", "3": "u11e11u", "4": "26aiv22", "5": "vgu11he", "6": "68guhhe", "7": "v124888", "8": "ehhehhe",
    "9": "ehhf12c", " ": "0000000", "-": "000e000", ".": "0000004", ",": "0000448", ":": "0040400", "/": "11248gg",
    "'": "4480000", "!": "4444404", "?": "eh12404", "&": "cik8lid", "<": "248g842", ">": "8421248", "+": "044v440",
}  # fmt: skip
_CELL_WIDTH, _CELL_HEIGHT, _MARGIN = 6, 10, 3
_FEWEST_COLUMNS, _FEWEST_LINES = 15, 2


class SignFace(NamedTuple):
    width: int
    height: int
    path: str | None
    """None where a character has no lamps here, so the lines must be set in type."""
    lines: list[str]


def worded(site: Site, message: Message, for_closure: bool) -> str:
    return as_text(site.settings.wording_on(None).when(for_closure).pages(message))


@lru_cache(maxsize=64)
def face(text: str) -> SignFace:
    """Pages, which an empty line parts, are drawn one above the other."""
    lines = [line.strip() for line in text.upper().splitlines() if line.strip()]
    width = max([_FEWEST_COLUMNS, *map(len, lines)]) * _CELL_WIDTH - 1 + 2 * _MARGIN
    height = max(_FEWEST_LINES, len(lines)) * _CELL_HEIGHT - 3 + 4 * _MARGIN
    if not set("".join(lines)) <= _GLYPHS.keys():
        return SignFace(width, height, None, lines)
    top, dots = (height - len(lines) * _CELL_HEIGHT + 3) // 2, []
    for number, line in enumerate(lines):
        left = (width - len(line) * _CELL_WIDTH + 1) // 2
        for place, character in enumerate(line):
            for row, digit in enumerate(_GLYPHS[character]):
                x, y = left + place * _CELL_WIDTH, top + number * _CELL_HEIGHT + row
                dots += [f"M{x + column}.5 {y}.5h0" for column in range(5) if int(digit, 32) & 16 >> column]
    return SignFace(width, height, "".join(dots), lines)
