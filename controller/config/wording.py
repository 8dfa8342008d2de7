"""What a sign says, within chapter 2L of the MUTCD, and how that is written in NTCIP 1203's MULTI markup."""

import re
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from estimators.domain.vocabulary import DIVERSIONS, Message
from estimators.support.documents import Document

MAX_PAGES = 2
MAX_LINES = 3
ADVISED_CHARACTERS = 20

Pages = tuple[tuple[str, ...], ...]

CLOSED_KEYS = {Message.USE_ARRIVALS: "departures_closed", Message.USE_DEPARTURES: "arrivals_closed"}

_FULL = re.compile(r"\bfull\b", re.IGNORECASE)
_TOKEN = re.compile(r"\[\[|\]\]|\[[^\[\]]*\]")


def _as_pages(typed: Any) -> Any:
    """Text has an empty line between pages, and a plain list of lines is one page."""
    if isinstance(typed, str):
        return [page.splitlines() for page in re.split(r"\n\s*\n", typed.strip())]
    return [typed] if isinstance(typed, list) and all(isinstance(line, str) for line in typed) else typed


def _within_rules(pages: Pages) -> Pages:
    pages = tuple(tuple(" ".join(line.split()) for line in page) for page in pages)
    if len(pages) > MAX_PAGES or any(len(page) > MAX_LINES for page in pages):
        raise ValueError(f"the MUTCD allows at most {MAX_PAGES} pages of {MAX_LINES} lines")
    if not pages or not all(map(any, pages)):
        raise ValueError("a page is empty")
    if odd := re.search(r"[^ -~\n]", as_text(pages)):
        raise ValueError(f"{odd[0]!r} is not in a sign's font; use unaccented letters, digits and plain punctuation")
    if not _words(as_text(pages)):
        raise ValueError("it has no words, so it could not be told from a dark sign")
    return pages


Phrase = Annotated[Pages, BeforeValidator(_as_pages), AfterValidator(_within_rules)]


class Wording(Document):
    use_arrivals: Phrase = (("DEPARTURES FULL", "USE ARRIVALS"),)
    use_departures: Phrase = (("ARRIVALS FULL", "USE DEPARTURES"),)
    departures_closed: Phrase | None = None
    """In place of `use_arrivals`, while the calendar has Departures closed."""
    arrivals_closed: Phrase | None = None
    # The MUTCD advises at least 2 s a page and at most 8 s a cycle.
    page_seconds: float = Field(3.0, ge=2, le=4)

    @model_validator(mode="after")
    def _not_mixed_up(self) -> Self:
        said: dict[str, tuple[str, Message]] = {}
        for message in DIVERSIONS:
            for key in (message.value, CLOSED_KEYS[message]):
                if pages := getattr(self, key):
                    other_key, other = said.setdefault(_words(as_text(pages)), (key, message))
                    if other is not message:
                        raise ValueError(f"{other_key} and {key} say the same")
        for words, (key, message) in said.items():
            if diversions_in(words) == [message.receiving.relief]:
                raise ValueError(f"{key} says USE {message.sending.upper()}, which sends drivers into the jam")
        return self

    def given_for_closure(self, message: Message) -> Pages | None:
        return self.departures_closed if message is Message.USE_ARRIVALS else self.arrivals_closed

    def for_closure(self, message: Message) -> Pages:
        """Unless it is given, the usual text with CLOSED for FULL."""

        def closed(full: re.Match[str]) -> str:
            return {"FULL": "CLOSED", "Full": "Closed"}.get(full[0], "closed")

        usual = self.pages(message)
        return self.given_for_closure(message) or tuple(tuple(_FULL.sub(closed, x) for x in page) for page in usual)

    def without_full(self, message: Message) -> Pages:
        """Only the lines that follow FULL, if any do. Each keeps its place, by which IRIS looks it up."""
        pages = self.pages(message)
        places = [(p, n) for p, page in enumerate(pages) for n, line in enumerate(page) if _FULL.search(line)]
        if not places:
            return pages
        page, number = places[-1]
        rest = (("",) * (number + 1) + pages[page][number + 1 :], *pages[page + 1 :])
        return tuple(filter(any, rest)) if _words(as_text(rest)) else pages

    def saying(self, texts: dict[Message, Pages]) -> Self:
        return self.model_copy(update={message.value: pages for message, pages in texts.items()})

    def pages(self, message: Message) -> Pages:
        return {Message.USE_ARRIVALS: self.use_arrivals, Message.USE_DEPARTURES: self.use_departures}.get(message, ())

    def bare_multi(self, message: Message) -> str:
        """Only lines and pages. Brackets are doubled, so that no wording can flash or scroll."""
        return "[np]".join(
            "[nl]".join(line.replace("[", "[[").replace("]", "]]") for line in page) for page in self.pages(message)
        )

    def multi(self, message: Message) -> str:
        """Centred, with its pages timed."""
        timing = f"[pt{round(self.page_seconds * 10)}o0]" if len(self.pages(message)) > 1 else ""
        return f"{timing}[jl3]{self.bare_multi(message)}"

    def recognise(self, text: str) -> Message | None:
        """Which message this is, whoever set it and however its lines are broken."""
        texts = [(message, self.pages(message)) for message in Message]
        texts += [(message, form(message)) for form in (self.for_closure, self.without_full) for message in DIVERSIONS]
        meant = [message for message, pages in texts if _words(as_text(pages)) == _words(text)]
        return meant[0] if len(set(meant)) == 1 else None

    def advice(self) -> list[str]:
        """Where it departs from what the MUTCD advises but does not require."""
        notes = []
        for message in DIVERSIONS:
            pages = self.pages(message) + (self.given_for_closure(message) or ())
            for line in filter(None, as_text(pages).splitlines()):
                if len(line) > ADVISED_CHARACTERS:
                    notes.append(f"{line!r} is longer than the {ADVISED_CHARACTERS} characters that the MUTCD advises.")
                if "[" in line:
                    notes.append(f"{line!r} is shown with its brackets, since wording is never read as MULTI.")
                elif line != line.upper():
                    notes.append(f"{line!r} is not in upper case, which the MUTCD advises.")
        return notes


class SignWording(NamedTuple):
    """What one sign says."""

    usual: Wording
    closed: Wording
    """While the calendar has closed the roadway that drivers are sent away from."""

    def when(self, is_closed: bool) -> Wording:
        return self.closed if is_closed else self.usual


def as_text(pages: Pages) -> str:
    return "\n\n".join("\n".join(page) for page in pages)


def read_multi(multi: str) -> str:
    """What drivers read when a sign shows this MULTI."""

    def shown(token: re.Match[str]) -> str:
        return {"[[": "[", "]]": "]", "[nl": "\n", "[np": "\n\n"}.get(token[0][:3].lower(), "")

    return _TOKEN.sub(shown, multi).strip()


def diversions_in(text: str) -> list[Message]:
    """Those that these words ask for, as USE THE ARRIVAL LEVEL does and DO NOT USE ARRIVALS does not."""
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    advice = re.findall(r"\b(not |cannot |don ?t |never )?use (?:the )?(arrival|departure)s?\b", words)
    asked = [f"{roadway}s" for negation, roadway in advice if not negation]
    return [message for message in DIVERSIONS if message.receiving in asked]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+|[<>]", text.upper()))
