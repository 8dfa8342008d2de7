"""What a cell of a sign log says to drivers, and which message that is."""

import html
import re

from controller.config.wording import Wording, diversions_in
from estimators.domain.vocabulary import Message

_TEXT_ATTRIBUTE = re.compile(r"""\b(?:text|value|msg|message|multi|line\d?)=["'](?!\d+["'])([^"']*)""", re.IGNORECASE)
_SETTING_ELEMENT = re.compile(
    r"<(?=[\w:-]{1,80}>)([\w:-]*(?:duration|time|font|colou?r|justif|align|flash|number)[\w-]*)>[\s\d.,#]*</\1>",
    re.IGNORECASE,
)
_MOVING_TEXT = re.compile(r"\[mv[a-z\d]+,\d+,\d+,([^\[\]]*)\]", re.IGNORECASE)


def as_shown(cell: str) -> str:
    """The words that drivers read, without MULTI tags or XML markup, which may be escaped in turn."""
    text = _unescaped(_unescaped(cell)).replace("<![CDATA[", " ").replace("]]>", " ")
    text = _MOVING_TEXT.sub(r" \1 ", _SETTING_ELEMENT.sub(" ", text))
    text = re.sub(r"<[/?!a-z][^<>]*>", lambda tag: f" {' '.join(_TEXT_ATTRIBUTE.findall(tag[0]))} ", text, flags=re.I)
    return " ".join(re.sub(r"\[/?[a-z]{1,3}(?:\d[^\[\]]*|[to]\d[^\[\]]*)?\]|\\[nr]", " ", text, flags=re.I).split())


def meaning(cell: str, wording: Wording) -> Message | None:
    """None for a message that is about something else."""
    shown = as_shown(cell)
    words = " ".join(re.findall(r"[^\W_]+", shown.casefold()))
    if words in ("none", "dark", "blank", "off"):
        return Message.NONE
    if words and (own := wording.recognise(shown)):
        return own
    named = diversions_in(shown)
    return named[0] if len(named) == 1 else None


def _unescaped(text: str) -> str:
    # Python refuses to read an integer of thousands of digits.
    return html.unescape(re.sub(r"&#\d{100,}", " ", text))
