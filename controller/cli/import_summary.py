"""What an import ends with."""

from dataclasses import asdict

from controller.cli.output import print_json, print_table, say
from controller.files.sifting import lines_by_cause
from controller.importing import ImportSummary
from controller.site import Site
from estimators.local_time import date_and_time, iso
from estimators.vocabulary import HOUR

LONGEST_GAPS = 5


def report(summary: ImportSummary, what: str, site: Site, as_json: bool) -> None:
    (_print_document if as_json else _print_text)(summary, what, site)


def _print_document(summary: ImportSummary, _what: str, site: Site) -> None:
    print_json(
        {
            "from": iso(summary.start, site.zone),
            "to": iso(summary.end, site.zone),
            "rows_read": summary.lines_read,
            "stored": asdict(summary.stored),
            "gaps": [
                {"roadway": gap.roadway, "from": iso(gap.start, site.zone), "to": iso(gap.end, site.zone)}
                for gap in summary.gaps
            ],
            "set_aside": [{"line": row.line, "cause": row.cause} for row in summary.rejected],
            "notes": summary.notes,
        }
    )


def _print_text(summary: ImportSummary, what: str, site: Site) -> None:
    stored, zone = summary.stored, site.zone
    say(f"Period     {date_and_time(summary.start, zone)} to {date_and_time(summary.end, zone)} ({zone})")
    say(f"Read       {summary.lines_read:,} rows")
    say(f"Stored     {stored.new:,} new {what}; {stored.unchanged:,} were there already")
    if stored.replaced:
        say(f"Replaced   {stored.replaced:,} that differed; the later import wins")
    if what == "readings":
        hours = sum(gap.end - gap.start for gap in summary.gaps) / HOUR
        say(f"Gaps       {len(summary.gaps):,}" + f", {hours:,g} roadway-hours in all" * bool(hours))
    say(f"Set aside  {len(summary.rejected):,} rows" + "; see `curbwise export set-aside`" * bool(summary.rejected))
    for note in summary.notes:
        say(f"Note       {note}")
    if summary.gaps:
        longest = sorted(summary.gaps, key=lambda gap: (gap.start - gap.end, gap.start))[:LONGEST_GAPS]
        rows = [(g.roadway.label, date_and_time(g.start, zone), f"{(g.end - g.start) / HOUR:g}") for g in longest]
        print_table("Longest gaps", ("Roadway", "From", "Hours"), rows, text_columns=2)
    if summary.rejected:
        say("\n".join(["", *lines_by_cause(summary.rejected)]))
