"""Alarms as people read them."""

from controller.core.alarms import Alarm, AlarmKind


def alarm_title(alarm: Alarm) -> str:
    return kind_title(alarm.kind)


def kind_title(kind: AlarmKind) -> str:
    return kind.replace("_", " ").capitalize().replace("Influx", "InfluxDB")
