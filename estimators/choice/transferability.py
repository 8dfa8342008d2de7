"""Whether a model fitted in one place holds in another, and which model that other place should use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

import pandas as pd

from estimators.choice.borrowing import Update, refit_choices, update
from estimators.choice.design import Design
from estimators.choice.fitting import as_offered, fit
from estimators.choice.logit import constants_only
from estimators.choice.model import ChoiceModel
from estimators.choice.pooling import Pooled, pool
from estimators.choice.results import SIGNIFICANCE, RatioTest, dropped_caution
from estimators.choice.specification import Specification
from estimators.choice.structure import Structure
from estimators.errors import FitError, InputError
from estimators.support.documents import Frozen
from estimators.support.words import listed

Result = TypeVar("Result")

GOOD_INDEX = 0.8
"""The least at which a model is borrowed unchanged, even if no difference is significant."""


class Candidate(StrEnum):
    BORROWED = "borrowed"
    UPDATED = "updated"
    POOLED = "pooled"
    REFITTED = "refitted"
    LOCAL = "local"


def transfer_index(transferred: float, local: float, constants: float) -> float | None:
    """The borrowed model's gain in log-likelihood over constants alone, as a share of the local model's gain.

    None where the local model has no gain: the ratio would then be meaningless, however good it looked.
    """
    return (transferred - constants) / (local - constants) if local > constants + 1e-6 else None


class Direction(Frozen):
    """Log-likelihoods of the choices alone, on the sample that the model is taken to."""

    transferred: float
    local: float | None
    constants: float

    @property
    def index(self) -> float | None:
        return self.index_of(self.transferred)

    def index_of(self, log_likelihood: float) -> float | None:
        return None if self.local is None else transfer_index(log_likelihood, self.local, self.constants)


@dataclass(frozen=True)
class Transfer:
    forward: Direction
    """The base's model on the local sample."""
    backward: Direction | None
    models: dict[Candidate, ChoiceModel]
    log_likelihoods: dict[Candidate, float]
    """Each model's, on the local choices."""
    update: Update | None
    pooled: Pooled | None
    setbacks: tuple[str, ...]
    """What was left out or could not be estimated, and why."""

    @property
    def has_firm_yardstick(self) -> bool:
        """Whether the local model beats constants alone by more than its extra parameters would by chance."""
        model = self.models.get(Candidate.LOCAL) or self.models.get(Candidate.REFITTED)
        if model is None or self.forward.local is None:
            return False
        free = set(model.covariance.names) & set(model.structure.choice_names)
        extra = max(len(free) - len(model.alternatives) + 1, 1)
        return RatioTest.of(2 * (self.forward.local - self.forward.constants), extra).p_value < SIGNIFICANCE

    @property
    def recommended(self) -> Candidate | None:
        """None where nothing that was tried predicts the local choices better than constants alone."""
        pooled, order = self.pooled, [Candidate.LOCAL, Candidate.REFITTED, Candidate.POOLED, Candidate.UPDATED]
        if pooled is None or (pooled.is_proportional and self.update):
            order.insert(0, Candidate.UPDATED)
        if pooled and pooled.same.p_value >= SIGNIFICANCE and (self.forward.index or 0) >= GOOD_INDEX:
            order.insert(0, Candidate.BORROWED)
        useful = {name for name, value in self.log_likelihoods.items() if value > self.forward.constants + 1e-6}
        return next((name for name in order if name in useful), None)

    @property
    def model(self) -> ChoiceModel:
        if self.recommended is None:
            raise FitError("No model is recommended: none predicts the local choices better than constants alone.")
        return self.models[self.recommended]

    @property
    def verdict(self) -> str:
        return f"{self._advice()} {self._meaning()}"

    def _advice(self) -> str:
        match self.recommended:
            case None if self.forward.local is None:
                return (
                    "The local sample cannot settle it: nothing that it supports beats its own shares. Ask more people."
                )
            case None:
                return "Do not use this specification here: in no form does it predict better than constants alone."
            case Candidate.BORROWED:
                return "The model transfers: no difference between the two places is significant. Use it as it is."
            case Candidate.UPDATED if self.update:
                scale = f"use it with local constants and a scale of {self.update.scale.estimate:.2f}."
                if self.pooled is None or self.pooled.untested:
                    return f"The local sample is too thin to test every coefficient. Until there is more, {scale}"
                if self.pooled.is_proportional:
                    return f"The model transfers once updated. Its trade-offs do not differ significantly, so {scale}"
        failures = self.pooled.failures if self.pooled else []
        cause = f"{listed(failures)} differ{'s' * (len(failures) == 1)}" if failures else "its trade-offs differ"
        if not failures and self.pooled and self.pooled.is_proportional:
            cause = "it does not predict the local choices at any scale"
        return f"The model does not transfer: {cause}. Use the one {self.model.origin}."

    def _meaning(self) -> str:
        index, local = self.forward.index, self.forward.local
        if local is None:
            return "There is no transfer index, because the local sample cannot support a model of its own."
        if index is None:
            return "The transfer index means nothing here, because the local model is no better than constants alone."
        if index < 0:
            return f"Unchanged, the borrowed model predicts worse than local shares alone (index {index:.3f})."
        return f"Unchanged, the borrowed model gives {index:.0%} of a local model's gain over local shares alone."


def transfer(specification: Specification | Mapping[str, Any], base: pd.DataFrame, local: pd.DataFrame) -> Transfer:
    """Fits both samples and tests the base's model on the local one, which need not have the indicators."""
    specification = as_offered(Specification.of(specification), base)
    structure, setbacks = Structure.of(specification), []
    local_structure = structure if _has_indicators(specification, local) else structure.without_indicators
    samples = (structure, Design.observed(structure, specification, base))
    local_specification = specification.changed(population_shares={})
    local_sample = (local_structure, Design.observed(local_structure, local_specification, local))
    for place, (_, design) in (("base", samples), ("local", local_sample)):
        setbacks += [f"In the {place} sample: {caution}" for caution in dropped_caution(design.dropped)]
    try:
        borrowed = fit(specification, base).sampled_with({})
    except FitError as error:
        raise FitError(f"In the base sample: {error}") from None

    def attempt(what: str, step: Callable[[], Result]) -> Result | None:
        try:
            return step()
        except FitError as error:
            setbacks.append(f"{what} could not be estimated. {error}")
            return None

    own = refitted = None
    if structure.attitudes:
        refitted = attempt("The model under a borrowed structural equation", lambda: refit_choices(borrowed, local))
    if local_structure is structure:
        own = attempt(
            "A local model", lambda: fit(local_specification, local).model_copy(update={"origin": "fitted locally"})
        )
    updated = attempt("Local constants and a scale", lambda: update(borrowed, local))
    pooled = attempt("The pooled model", lambda: pool(borrowed, samples, local_sample))
    candidates = [borrowed, updated and updated.model, pooled and pooled.model, refitted, own]
    models = {name: model for name, model in zip(Candidate, candidates, strict=True) if isinstance(model, ChoiceModel)}
    scores = {name: _log_likelihood(model, local) for name, model in models.items()}
    benchmark = Candidate.LOCAL if own else Candidate.REFITTED
    forward = Direction(
        transferred=scores[Candidate.BORROWED], local=scores.get(benchmark), constants=constants_only(local_sample[1])
    )
    backward = None
    if benchmark in models:
        there, home = (
            _log_likelihood(model.sampled_with(specification.population_shares), base)
            for model in (models[benchmark], borrowed)
        )
        backward = Direction(transferred=there, local=home, constants=constants_only(samples[1]))
    return Transfer(forward, backward, models, scores, updated, pooled, tuple(setbacks))


def _log_likelihood(model: ChoiceModel, frame: pd.DataFrame) -> float:
    return model.log_likelihood_on(Design.observed(model.structure, model.specification, frame))


def _has_indicators(specification: Specification, local: pd.DataFrame) -> bool:
    answers = [name for name in specification.columns() if name not in specification.columns(indicators=False)]
    absent = [name for name in answers if name not in local.columns or local[name].isna().all()]
    if absent and len(absent) < len(answers):
        raise InputError(f"The local sample has some of the indicators but not {listed(absent)}. Give all or none.")
    return not absent
