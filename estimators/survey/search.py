"""The search for an efficient design: iterated descent over changes and swaps of one attribute's levels.

Every situation in play keeps the rules, so a search that is stopped at any point has a usable design. Level balance
comes next, and the D-error last.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from estimators.survey.blocks import assign_blocks
from estimators.survey.design import Design, imbalance
from estimators.survey.efficiency import check_identified, information, information_roots, log_d_errors, prior_draws
from estimators.survey.plan import MAX_SIZE, Plan
from estimators.survey.situations import breaches, breaches_of, column_values, regressors, revise

ROUNDS = 30
POOL = 2000
REPAIRS = 400
SHORTLIST = 24
"""Only the moves that look best to first order get a determinant each."""
MAX_COMBINATIONS = 100
MAX_SWEEPS = 5
"""The most sweeps over every factor, for each situation. A descent needs fewer than one."""
RIDGE = 1e-9
"""Lets the search climb out of a start that cannot identify every parameter."""


def find_design(plan: Plan, seed: int = 0, rounds: int = ROUNDS) -> Design:
    """The same plan, seed and rounds give the same design. More rounds give a better one, slowly."""
    random = np.random.default_rng(seed)
    pool = allowed_situations(plan, random)
    check_identified(plan, regressors(plan, pool), "No design can estimate")
    start = _balanced_choice(plan, pool)
    levels = _Search(plan, plan.means[None], pool, random).improve(start, rounds)
    if plan.uncertain:
        # The best design for the priors' means is a good start, and far cheaper to find.
        levels = _Search(plan, prior_draws(plan), pool, random).improve(levels, rounds // 10)
    check_identified(plan, regressors(plan, levels), f"With {plan.situations} situations, no design was found for")
    blocks = assign_blocks(plan, levels, random)
    order = np.lexsort((random.random(plan.situations), blocks))
    return Design(plan, levels[order], blocks[order] + 1, np.arange(1, plan.situations + 1))


def allowed_situations(plan: Plan, random: np.random.Generator) -> Ints:
    """Random situations, mutated towards the rules where chance alone seldom keeps them."""
    pool = random.integers(plan.level_counts, size=(POOL, len(plan.columns)))
    broken = sum(breaches(plan, pool).values(), np.zeros(POOL, int))
    for _ in range(REPAIRS):
        if (broken == 0).mean() >= 0.5:
            break
        redrawn = random.random(pool.shape) < 2 / pool.shape[1]
        trial = np.where(redrawn, random.integers(plan.level_counts, size=pool.shape), pool)
        trial_broken = sum(breaches(plan, trial).values(), np.zeros(POOL, int))
        better = trial_broken <= broken
        pool[better], broken[better] = trial[better], trial_broken[better]
    if broken.min():
        rules = [rule for rule, failed in breaches(plan, pool[broken == broken.min()]).items() if failed.any()]
        raise InputError(f"No situation was found that keeps every rule. Loosen one of these: {'; '.join(rules)}.")
    return pool[np.flatnonzero(broken == 0)]


def _balanced_choice(plan: Plan, pool: Ints) -> Ints:
    """Takes, one at a time, the situation whose levels have been used least."""
    columns = np.arange(pool.shape[1])
    used = np.zeros((len(columns), plan.level_counts.max()))
    chosen = []
    for _ in range(plan.situations):
        chosen.append(pool[used[columns, pool].sum(axis=1).argmin()])
        used[columns, chosen[-1]] += plan.level_counts
    return np.array(chosen)


class _Factor(NamedTuple):
    """Columns that change together, with every combination of their levels."""

    columns: list[int]
    names: frozenset[str]
    counts: Ints
    combinations: Ints


def _factors(plan: Plan) -> list[_Factor]:
    """Each column alone, and those of each small rule, since an equality lets none of its columns move alone."""
    factors = []
    for names in dict.fromkeys(map(frozenset, [*zip(plan.columns), *(rule.names for _, rule in plan.rules)])):
        columns = [place for place, name in enumerate(plan.columns) if name in names]
        counts = plan.level_counts[columns]
        if 1 < prod(counts.tolist()) <= min(MAX_COMBINATIONS, MAX_SIZE // plan.cells):
            factors.append(_Factor(columns, names, counts, np.array(list(np.ndindex(*counts)))))
    return factors


class _Search:
    def __init__(self, plan: Plan, draws: Floats, pool: Ints, random: np.random.Generator) -> None:
        self.plan, self.draws, self.pool, self.random = plan, draws, pool, random
        self.factors = _factors(plan)
        self.pairs = np.triu_indices(plan.situations, 1)
        scale = np.diagonal(information(regressors(plan, pool[:200]), plan.means[None]).mean(axis=(0, 1)))
        self.ridge = RIDGE * np.diag(scale + RIDGE)

    def improve(self, start: Ints, rounds: int) -> Ints:
        best = self._descend(start)
        for _ in range(rounds):
            perturbed = best[1].copy()
            rows = self.random.choice(len(perturbed), min(2, len(perturbed)), replace=False)
            perturbed[rows] = self.pool[self.random.integers(len(self.pool), size=len(rows))]
            best = min(self._descend(perturbed), best, key=lambda found: found[0])
        return best[1]

    def _descend(self, start: Ints) -> tuple[tuple[int, float], Ints]:
        levels = start.copy()
        terms = regressors(self.plan, levels)
        total = information(terms, self.draws).sum(axis=0) + self.ridge
        factors = [self.factors[place] for place in self.random.permutation(len(self.factors))]
        step = idle = 0
        # Rounding can make a singular design seem to improve for ever.
        while idle < len(factors) and step < MAX_SWEEPS * len(levels) * len(factors):
            idle = 0 if self._move(levels, terms, total, factors[step % len(factors)]) else idle + 1
            step += 1
        uneven = imbalance(self.plan, levels) if self.plan.level_balance else 0
        return (uneven, float(self._error(total))), levels

    def _error(self, totals: Floats) -> Floats:
        errors: Floats = np.exp(log_d_errors(totals, self.plan.of_interest)).mean(axis=-1)
        return errors

    def _move(self, levels: Ints, terms: Floats, total: Floats, factor: _Factor) -> bool:
        """Makes the best move in one factor, in place, if any is an improvement."""
        size, count = len(levels), len(factor.combinations)
        # Variant s * count + c is situation s with the factor's combination c.
        variants = np.repeat(levels, count, axis=0)
        variants[:, factor.columns] = np.tile(factor.combinations, (size, 1))
        values = column_values(self.plan, variants)
        new_terms = revise(self.plan, np.repeat(terms, count, axis=0), values, factor.names)
        allowed = np.ones(len(variants), bool)
        for failed in breaches_of(self.plan, new_terms, values).values():
            allowed &= ~failed
        now = np.ravel_multi_index(tuple(levels[:, factor.columns].T), tuple(factor.counts))
        first, second, rebalances = self._moves(now, factor, allowed)
        if not len(first):
            return False

        current = np.repeat(np.arange(size) * count + now, count)
        roots = information_roots(new_terms, self.draws)
        if len(first) > SHORTLIST:
            by_draw = roots.swapaxes(0, 1).reshape(len(self.draws), -1, roots.shape[-1])
            worth = (by_draw @ self._gradient(total) * by_draw).sum(axis=(0, 2)).reshape(len(roots), -1).sum(axis=1)
            gains = worth - worth[current]
            promising = np.argpartition(-(gains[first] + gains[second]), SHORTLIST)[:SHORTLIST]
            first, second = first[promising], second[promising]
        added, removed = (
            np.concatenate([roots[a], roots[b]], axis=2)
            for a, b in ((first, second), (current[first], current[second]))
        )
        totals = total + added.mT @ added - removed.mT @ removed
        errors = self._error(np.concatenate([total[None], totals]))
        best = errors[1:].argmin()
        if not rebalances and not errors[1 + best] < errors[0] * (1 - 1e-7):
            return False
        total[:] = totals[best]
        for variant in (second[best], first[best]):
            levels[variant // count], terms[variant // count] = variants[variant], new_terms[variant]
        return True

    def _moves(self, now: Ints, factor: _Factor, allowed: Bools) -> tuple[Ints, Ints, bool]:
        """Pairs of variants to take together, and whether they are needed for level balance.

        A change to one situation is paired with that situation as it is, which changes nothing.
        """
        count, levels = len(factor.combinations), factor.combinations[now]
        situation, combination = np.divmod(np.arange(len(allowed)), count)
        balance_gain = np.zeros(len(allowed), int)  # half the fall in the sum of the squares of the levels' uses
        for own, options, size in zip(levels.T, factor.combinations.T, factor.counts, strict=True):
            uses, old, new = np.bincount(own, minlength=size), own[situation], options[combination]
            balance_gain += uses[old] - uses[new] - (old != new)
        single = allowed & (combination != now[situation])
        rebalances = self.plan.level_balance and bool((single & (balance_gain > 0)).any())
        if self.plan.level_balance:
            single &= balance_gain > 0 if rebalances else balance_gain == 0
        first = np.flatnonzero(single)
        second = situation[first] * count + now[situation[first]]
        if rebalances:
            return first, second, True
        a, b = self.pairs
        one, other = a * count + now[b], b * count + now[a]
        swaps = (now[a] != now[b]) & allowed[one] & allowed[other]
        return np.concatenate([first, one[swaps]]), np.concatenate([second, other[swaps]]), False

    def _gradient(self, total: Floats) -> Floats:
        """How fast each draw's D-error falls with each cell of its information matrix, up to a factor."""
        gradient = np.linalg.inv(total)
        rest = np.flatnonzero(~self.plan.of_interest)
        gradient[:, rest[:, None], rest] -= np.linalg.inv(total[:, rest[:, None], rest])
        weighted: Floats = gradient * np.exp(log_d_errors(total, self.plan.of_interest))[:, None, None]
        return weighted
