"""The forecaster's scores."""

from collections.abc import Sequence
from dataclasses import asdict

from controller.reports.report import Report
from estimators.demand.backtest import HorizonScore
from estimators.domain.public_holidays import PublicHolidays

HEADER = ("Minutes ahead", "Forecasts", "RMSE", "Mean absolute error", "In the 90% band", "RMSE of the last count")


def backtest_report(scores: Sequence[HorizonScore], count: str, start: str, holidays: PublicHolidays) -> Report:
    report = Report(document={"horizons": [asdict(score) for score in scores], "holidays": str(holidays)})
    rows = [
        (
            str(s.minutes),
            f"{s.forecasts:,}",
            f"{s.rmse:.1f}",
            f"{s.mean_absolute_error:.1f}",
            f"{s.coverage_90:.1%}",
            f"{s.persistence_rmse:.1f}" if s.persistence_rmse is not None else "",
        )
        for s in scores
    ]
    report.listing(f"Forecasts of {count} from {start}", HEADER, rows, text_columns=0)
    report.text(f"Public holidays: {holidays}. --country and --region change them.")
    if held := [s.holiday_coverage_90 for s in scores if s.holiday_coverage_90 is not None]:
        report.lines(f"On those days the band held {min(held):.1%} of counts, at the worst horizon.")
    return report
