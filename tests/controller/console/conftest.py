import pytest

from tests.support.console import ControlRoom


@pytest.fixture
def room(home, mosquitto):
    """One site in auto mode, on the readings' clock."""
    with ControlRoom(home.configure(mosquitto, speeds=True)) as room:
        room.wait_online()
        yield room
