import pytest

from controller.storage.journal.history import load_all
from controller.usecases.fitting import fit_site
from estimators.domain.vocabulary import DAY
from tests.support.fitted_airport import DAYS, FITTED_DAYS, SCENARIO, responding
from tests.support.home import Home


@pytest.fixture(scope="session")
def airport(tmp_path_factory):
    """The response is handed in, since other tests cover its fit."""
    home = Home(tmp_path_factory.mktemp("airport")).configure(timezone=SCENARIO.timezone.key)
    home.run("simulate", "airport", "--out", ".", "--days", DAYS)
    for kind in ("readings", "signs", "flights"):
        home.run("import", kind, f"{kind}.csv")
    with home.site().open_journal() as journal:
        history = load_all(journal)
    model = fit_site(home.site(), history.between(0, history.start + FITTED_DAYS * DAY), 0, print, sample=False)
    response = responding(model.response, [level.response for level in SCENARIO.levels])
    model.model_copy(update={"response": response}).save(home.site().model_path)
    return home


@pytest.fixture
def history(airport):
    with airport.site().open_journal() as journal:
        return load_all(journal)
