import pytest
from hypothesis import HealthCheck, settings

from tests.support.field import Field
from tests.support.home import Home
from tests.support.public_data import DATA
from tests.support.servers import InfluxDB, Mosquitto, unavailable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The tutorial takes minutes, so it starts first: run last, it would leave the other workers idle."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.fixture(scope="session")
def data():
    """Public data that is not part of the project."""
    return DATA if DATA.is_dir() else unavailable(f"no test data in {DATA}; set CURBWISE_TEST_DATA")


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home").configure()


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path / "mosquitto") as server:
        yield server


@pytest.fixture
def influxdb(tmp_path):
    with InfluxDB(tmp_path / "influxdb") as server:
        yield server


@pytest.fixture
def field(mosquitto):
    with Field(mosquitto) as roadside:
        yield roadside
