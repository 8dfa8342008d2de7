"""Checks of the MQTT broker, on connections of their own, so that the service loses neither session nor message."""

import ssl
from collections.abc import Iterator

from controller.adapters.mqtt import access
from controller.adapters.mqtt.client import PROBE_TOPIC, STATUS_TOPIC, BlockingConnection, sign_topic
from controller.adapters.mqtt.session import WHOSE_QUEUE
from controller.adapters.mqtt.subscriptions import probe_topic, site_filters
from controller.app.doctor.check import Check
from controller.config.loading import Config
from controller.storage.mqtt_session import load_session
from estimators.errors import InputError

_ACCESS_LIST = "Grant this user the topics in deploy/mosquitto/curbwise.acl."


def check_broker(config: Config) -> Check:
    address = f"{config.mqtt.host}:{config.mqtt.port}"
    try:
        return _converse(config, address)
    except InputError as error:
        return Check("failed", "broker", str(error))
    except ssl.SSLError as error:
        remedy = "Check tls and ca_file in [mqtt], and that the certificate names this host."
        return Check("failed", "broker", f"TLS with {address} failed: {error}.", remedy)
    except OSError as error:
        finding = f"{address} cannot be reached: {error.strerror or error}."
        return Check("failed", "broker", finding, "Start the broker, or correct host and port in [mqtt].")


def check_queue(config: Config) -> Iterator[Check]:
    session = load_session(config.data_folder)
    if session.left_client_id or (session.begun and session.is_from_elsewhere(config.data_folder)):
        yield Check("warning", "broker's queue", WHOSE_QUEUE)


def _converse(config: Config, address: str) -> Check:
    probes = [PROBE_TOPIC, *map(probe_topic, config.sites)]
    with BlockingConnection(config.mqtt) as broker:
        if broker.connack is None:
            finding = f"What listens at {address} does not answer as an MQTT broker."
            return Check("failed", "broker", finding, "Check port and tls in [mqtt].")
        if not broker.is_accepted:
            finding = f"{address} refused the connection: {broker.connack}."
            return Check("failed", "broker", finding, "Check username and password in [mqtt].")
        if refused := broker.subscribe([topic for site in config.sites for topic in site_filters(site)]):
            return Check("failed", "broker", f"{address} does not grant {refused[0]} with QoS 1.", _ACCESS_LIST)
        broker.subscribe([PROBE_TOPIC])
        found = access.examine(broker, config.mqtt, probes, [STATUS_TOPIC, *map(sign_topic, config.sites)])
    if not found.echoing:
        finding = f"{address} accepts the connection, but its access list let no message go there and back."
        return Check("failed", "broker", finding, _ACCESS_LIST)
    if found.unwritable:
        finding = f"The access list at {address} lets nothing out on {found.unwritable[-1]}."
        return Check("failed", "broker", finding, _ACCESS_LIST)
    if found.unreadable:
        finding = f"The access list at {address} lets nothing in on {found.unreadable[-1]}."
        return Check("failed", "broker", finding, _ACCESS_LIST)
    if found.silent:
        topic = found.silent[-1]
        finding = f"A message on {topic} did not come back, so the access list at {address} may keep readings out."
        return Check("warning", "broker", finding, _ACCESS_LIST)
    if found.unwritable is None:
        finding = f"Readings can come in from {address}, but it cannot be asked whether decisions may go out."
        return Check("warning", "broker", finding, "With the service running, subscribe to a sign topic and see.")
    return Check("ok", "broker", f"A message went to {address} and came back, and the sign topics may be written.")
