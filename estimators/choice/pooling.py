"""One model of two samples, in which each local parameter is the base's plus a difference."""

from dataclasses import dataclass, replace

import numpy as np

from estimators.choice.borrowing import Scaling
from estimators.choice.diagnosis import UnidentifiedError
from estimators.choice.estimation import Restriction, Sample, Solution, estimate, selection, solve
from estimators.choice.fitting import as_model
from estimators.choice.model import ChoiceModel
from estimators.choice.results import SIGNIFICANCE, Parameter, RatioTest
from estimators.support.arrays import Bools, Floats
from estimators.support.documents import Frozen

SCALES = np.geomspace(0.02, 50, 100)


class Difference(Frozen):
    base: float
    local: float
    std_error: float
    """The robust standard error of the difference."""
    p_value: float
    is_constant: bool
    transfers: bool
    """False where the difference is significant after Holm's allowance for testing several."""


@dataclass(frozen=True)
class Pooled:
    model: ChoiceModel
    """For the local travellers."""
    differences: dict[str, Difference]
    untested: tuple[str, ...]
    """Parameters that the local sample cannot identify, and which both samples therefore share."""
    same: RatioTest
    """The test that nothing differs."""
    proportional: RatioTest
    """The test that only the constants and the scale differ."""

    @property
    def is_proportional(self) -> bool:
        return self.proportional.p_value >= SIGNIFICANCE

    @property
    def failures(self) -> list[str]:
        return [name for name, one in self.differences.items() if not (one.transfers or one.is_constant)]


def pool(borrowed: ChoiceModel, base: Sample, local: Sample) -> Pooled:
    """Indicators' parameters are shared, since that is what puts both samples' attitudes on one scale."""
    (structure, _), common = base, list(borrowed.covariance.names)
    start, untested = _local_start(borrowed, local)
    varying = structure.choice_names + (structure.structural_names if local[0].indicators else [])
    tested = [name for name in common if name in varying and name not in untested]
    labels = [f"the difference in {name}" for name in tested]
    names, width = structure.names, len(local[0].names)
    shared, own = selection(names, common), selection(names, tested)
    slopes = np.block([[shared, 0 * own], [shared[:width], own[:width]]])
    held = structure.vector(borrowed.values) * ~np.isin(names, common)
    held = np.concatenate([held, held[:width]])
    restriction = Restriction(common + labels, lambda free: (held + slopes @ free, slopes))
    gaps = {label: start[name] - borrowed.values[name] for name, label in zip(tested, labels, strict=True)}
    solution = solve([base, local], restriction, borrowed.values | gaps)

    point, covariance = restriction.point(solution.free), solution.robust_covariance
    here, there = (slopes[offset:][[structure.names.index(name) for name in tested]] for offset in (len(names), 0))
    constant = np.isin(tested, structure.constant_names)
    gap, spread = (here - there) @ point, (here - there) @ covariance @ (here - there).T
    errors = np.sqrt(np.diag(spread))
    p_values = np.array(
        [Parameter(estimate=a, robust_std_error=b).p_value or 0 for a, b in zip(gap, errors, strict=True)]
    )
    transfers = np.ones(len(tested), bool)
    for family in (constant, ~constant):
        transfers[family] = ~_holm(p_values[family])
    columns = zip(tested, there @ point, here @ point, errors, p_values, constant, transfers, strict=True)
    differences = {
        name: Difference(base=a, local=b, std_error=error, p_value=p, is_constant=bool(level), transfers=bool(holds))
        for name, a, b, error, p, level, holds in columns
    }
    scaling = Scaling(structure, [name for name in tested if name not in structure.constant_names])
    proportional = _proportional(scaling, here[~constant], there[~constant], point, covariance)
    model = _local_model(borrowed, local, solution, slopes[len(names) :])
    return Pooled(model, differences, untested, RatioTest.of(_wald(gap, spread), len(tested)), proportional)


def _local_start(borrowed: ChoiceModel, local: Sample) -> tuple[dict[str, float], tuple[str, ...]]:
    """The local estimates, with whatever the local sample cannot identify held at its borrowed value."""
    structure, untested = local[0], list[str]()
    held = set(borrowed.values) - set(borrowed.covariance.names)
    held |= set(structure.names) - {
        *structure.choice_names,
        *(structure.structural_names if structure.indicators else ()),
    }
    while True:
        try:
            fixed = {name: borrowed.values[name] for name in (*held, *untested)}
            return estimate(*local, fixed, borrowed.values).values, tuple(untested)
        except UnidentifiedError as error:
            if not error.names:
                raise
            untested += error.names


def _local_model(borrowed: ChoiceModel, local: Sample, solution: Solution, slopes: Floats) -> ChoiceModel:
    free = [place for place, name in enumerate(local[0].names) if name in borrowed.covariance.names]
    own = replace(
        solution,
        free={local[0].names[place]: 0.0 for place in free},
        covariance=slopes[free] @ solution.covariance @ slopes[free].T,
        robust_covariance=slopes[free] @ solution.robust_covariance @ slopes[free].T,
    )
    model = as_model(borrowed.specification, *local, own, "fitted to both samples, with local differences")
    return model.model_copy(update={"statistics": None})


def _holm(p_values: Floats) -> Bools:
    order = np.argsort(p_values)
    rejected = np.empty(len(order), bool)
    rejected[order] = np.logical_and.accumulate(p_values[order] * np.arange(len(order), 0, -1) < SIGNIFICANCE)
    return rejected


def _wald(gap: Floats, covariance: Floats) -> float:
    units = np.sqrt(np.diag(covariance))
    return float(gap / units @ np.linalg.lstsq(covariance / np.outer(units, units), gap / units)[0]) if len(gap) else 0


def _proportional(scaling: Scaling, here: Floats, there: Floats, point: Floats, covariance: Floats) -> RatioTest:
    """The Wald statistic at the scale that makes it least, which costs one degree of freedom."""

    def distance(scale: float) -> float:
        slopes = here - scaling.factors(scale)[:, None] * there
        return _wald(here @ point - scaling(there @ point, scale)[0], slopes @ covariance @ slopes.T)

    rough = min(SCALES, key=distance)
    return RatioTest.of(min(map(distance, rough * np.geomspace(0.92, 1.08, 81))), max(len(here) - 1, 0))
