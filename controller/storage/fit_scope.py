"""Which of a site's history its fits may learn from. It binds every later fit, the nightly ones too."""

from typing import Literal

from controller.storage.site import Site
from estimators.domain.history import History
from estimators.domain.vocabulary import EARLIEST, Instant
from estimators.support.saved import Saved


class FitScope(Saved):
    format: Literal[1] = 1
    start: Instant = EARLIEST
    left_out: tuple[tuple[Instant, Instant], ...] = ()

    def apply(self, history: History) -> History:
        return history.between(self.start, history.end).without_periods(self.left_out)


def load_scope(site: Site) -> FitScope:
    return FitScope.load(site.fit_scope_path) if site.fit_scope_path.exists() else FitScope()
