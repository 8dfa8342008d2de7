"""Whether a borrowed choice model holds, as a report and as JSON."""

from typing import Any

from controller.reports.choice import model_document, number, p_text
from controller.reports.figure import BLUE, GREY, VERMILION, figure, plain_text, values
from controller.reports.report import Report
from estimators.choice import Candidate, RatioTest, Transfer, Update
from estimators.choice.pooling import Difference, Pooled
from estimators.choice.results import SIGNIFICANCE
from estimators.choice.transferability import Direction

DESCRIPTIONS = {
    Candidate.BORROWED: "as fitted on the base",
    Candidate.UPDATED: "local constants and scale",
    Candidate.POOLED: "both samples, with differences",
    Candidate.REFITTED: "borrowed structural equation",
    Candidate.LOCAL: "the local sample alone",
}


def _direction(direction: Direction | None) -> dict[str, Any] | None:
    return None if direction is None else {"transfer_index": direction.index, "log_likelihood": direction.model_dump()}


def transfer_document(result: Transfer) -> dict[str, Any]:
    pooled = result.pooled
    return {
        "transfer_index": result.forward.index,
        "verdict": result.verdict,
        "recommended": result.recommended,
        "base_to_local": _direction(result.forward),
        "local_to_base": _direction(result.backward),
        "scale": result.update and result.update.scale.model_dump(),
        "differences": {name: one.model_dump() for name, one in pooled.differences.items()} if pooled else {},
        "do_not_transfer": pooled.failures if pooled else [],
        "tests": {"same": pooled.same.model_dump(), "proportional": pooled.proportional.model_dump()} if pooled else {},
        "models": {
            name: model_document(model, model.ratios())
            | {"local_log_likelihood": (score := result.log_likelihoods[name])}
            | {"transfer_index": result.forward.index_of(score)}
            for name, model in result.models.items()
        },
        "cautions": _cautions(result),
    }


def update_cautions(update: Update | None) -> list[str]:
    if update is None:
        return []
    cautions = [f"No one in the local sample chose {name}, so it has no local constant." for name in update.unchosen]
    if (update.scale.p_value or 0) >= SIGNIFICANCE:
        cautions.append("The updated model's scale is not significantly above 0, so that model is mostly noise.")
    return cautions


def _cautions(result: Transfer) -> list[str]:
    cautions = [*result.setbacks, *update_cautions(result.update)]
    if result.pooled and result.pooled.untested:
        cautions.append(f"The local sample cannot test {', '.join(result.pooled.untested)}.")
    if result.forward.index is not None and not result.has_firm_yardstick:
        cautions.append("The local model is barely better than constants alone, so the index is mostly noise.")
    return cautions


def transfer_report(result: Transfer, base: str, local: str) -> Report:
    report = Report("Transferability", f"From {base} to {local}.")
    report.heading("Transfer index, from the log-likelihoods of the choices")
    directions = {"Base to local": result.forward, "Local to base": result.backward}
    rows = [
        (
            name,
            *(number(value, ".2f") for value in (one.transferred, one.local, one.constants)),
            number(one.index, ".3f"),
        )
        for name, one in directions.items()
        if one
    ]
    report.table(("Direction", "Transferred", "Own model", "Constants only", "Index"), rows)
    if result.pooled and result.pooled.differences:
        _add_differences(report, result.pooled, result.pooled.is_proportional and result.update is not None)
    report.heading("Models for the local travellers")
    rows = [
        (name, DESCRIPTIONS[name], f"{score:.2f}", number(result.forward.index_of(score), ".3f"))
        for name, score in result.log_likelihoods.items()
    ]
    report.table(("Model", "Which is", "Log-likelihood", "Index"), rows, text_columns=2)
    report.cautions(_cautions(result))
    report.text(result.verdict, "verdict")
    return report


def _finding(one: Difference, scales: bool) -> str:
    if one.transfers or one.is_constant:
        return "yes" if one.transfers else "no (constant)"
    return "if scaled" if scales else "NO"


def _test(test: RatioTest) -> str:
    return f"χ² {test.statistic:.1f}, {test.degrees_of_freedom} d.f., p {p_text(test.p_value)}"


def _add_differences(report: Report, pooled: Pooled, scales: bool) -> None:
    """`scales` is whether one scale mends every coefficient that differs."""
    report.heading("Pooled model with difference parameters")
    rows = [
        (
            name,
            *map(number, (one.base, one.local - one.base, one.std_error)),
            p_text(one.p_value),
            _finding(one, scales),
        )
        for name, one in pooled.differences.items()
    ]
    report.table(("Parameter", "Base", "Difference", "Robust s.e.", "p", "Transfers"), rows)
    differences = pooled.differences.values()
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": list(map(plain_text, pooled.differences)),
        "x": values([(one.local - one.base) / one.std_error for one in differences], 2),
        "marker": {"color": [{"yes": BLUE, "NO": VERMILION}.get(_finding(d, scales), GREY) for d in differences]},
    }
    chart = figure(
        [bars],
        "Local − base, in standard errors",
        height=110 + 28 * len(rows),
        yaxis={"autorange": "reversed", "type": "category"},
    )
    report.figure(chart, "Blue transfers and red does not. Grey differs, but local constants or a scale mend it.")
    report.text(
        f"That nothing differs: {_test(pooled.same)}. That only constants and scale do: {_test(pooled.proportional)}."
    )
