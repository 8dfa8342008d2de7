"""The [console] table."""

from controller.setting_types import Port
from estimators.documents import Document


class ConsoleSettings(Document):
    host: str = "127.0.0.1"
    port: Port = 8080
