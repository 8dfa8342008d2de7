"""A [sites.NAME.signs.NAME] table."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from controller.config.types import Port
from controller.config.wording import ADVISED_CHARACTERS, CLOSED_KEYS, MAX_LINES, Pages, Wording
from estimators.domain.vocabulary import DIVERSIONS, Message
from estimators.support.documents import Document

MIN_PASSWORD = 8
"""SNMPv3 refuses a shorter one."""
LOWEST_PRIORITY = 1


class Protocol(StrEnum):
    NTCIP = "ntcip"
    IRIS = "iris"


class Transport(StrEnum):
    UDP = "udp"
    TCP = "tcp"


class SnmpVersion(StrEnum):
    V1 = "1"
    V2C = "2c"
    V3 = "3"


class Authentication(StrEnum):
    MD5 = "md5"
    SHA = "sha"
    SHA256 = "sha256"
    SHA384 = "sha384"
    SHA512 = "sha512"


class Privacy(StrEnum):
    AES = "aes"
    AES256 = "aes256"


class Memory(StrEnum):
    CHANGEABLE = "changeable"
    VOLATILE = "volatile"


class SignSettings(Document):
    protocol: Protocol = Protocol.NTCIP
    lines: int = Field(MAX_LINES, ge=1)
    characters: int = Field(ADVISED_CHARACTERS, ge=1)
    wording: Wording | None = None
    """In place of the site's."""
    msg_feed_verify: bool = True
    """As it is set in IRIS."""

    host: str | None = Field(None, min_length=1)
    port: Port = 161
    transport: Transport = Transport.UDP
    snmp_version: Annotated[SnmpVersion, BeforeValidator(lambda v: str(v).removeprefix("v"))] = SnmpVersion.V1
    community: SecretStr | None = None
    username: str | None = Field(None, min_length=1, max_length=32)
    auth_protocol: Authentication = Authentication.SHA
    auth_password: SecretStr | None = None
    privacy_protocol: Privacy = Privacy.AES
    privacy_password: SecretStr | None = None

    priority: int | None = Field(None, ge=2, le=254)
    """Without one, a diversion displaces nothing. At 255 it would displace an emergency message."""
    memory: Memory = Memory.CHANGEABLE
    first_row: int | None = Field(None, ge=1, le=65_000)
    timeout_seconds: float = Field(2.0, ge=0.1, le=30)
    retries: int = Field(2, ge=0, le=5)
    poll_seconds: float = Field(30.0, ge=0.1, le=300)

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.protocol is Protocol.IRIS:
            if unused := self.model_fields_set - {"protocol", "lines", "characters", "wording", "msg_feed_verify"}:
                raise ValueError(f"IRIS drives this sign, so {min(unused)} has no effect; remove it")
        elif not self.host:
            raise ValueError('host is required, or protocol = "iris"')
        elif "msg_feed_verify" in self.model_fields_set:
            raise ValueError('msg_feed_verify needs protocol = "iris"')
        elif self.snmp_version is not SnmpVersion.V3:
            if self.username:
                raise ValueError('a username needs snmp_version = "3"')
        elif not self.username:
            raise ValueError("SNMP version 3 needs a username")
        elif any(secret and len(secret) < MIN_PASSWORD for secret in (self.auth_password, self.privacy_password)):
            raise ValueError(f"an SNMP version 3 password has at least {MIN_PASSWORD} characters")
        return self

    @property
    def missing_secret(self) -> str:
        """Its key, or nothing. Only what talks to the sign needs it, so other commands run without."""
        key = "auth_password" if self.snmp_version is SnmpVersion.V3 else "community"
        return key if self.host and not getattr(self, key) else ""

    def misfit(self, wording: Wording) -> str:
        """Why this wording cannot go on this sign, or nothing."""
        given = {key: getattr(wording, key) or () for key in (*DIVERSIONS, *CLOSED_KEYS.values())}
        return next(filter(None, (self._misfit(key, pages) for key, pages in given.items())), "")

    def for_closure(self, wording: Wording, message: Message) -> Pages:
        """A text that nobody gave must fit the sign, and cannot be expected in IRIS's library."""
        pages = wording.for_closure(message)
        if wording.given_for_closure(message) or not (self._is_verified or self._misfit(message, pages)):
            return pages
        return wording.without_full(message)

    @property
    def _is_verified(self) -> bool:
        return self.protocol is Protocol.IRIS and self.msg_feed_verify

    def _misfit(self, key: str, pages: Pages) -> str:
        if self._is_verified and len(pages) > 1:
            return (
                f"{key} has two pages, which IRIS rejects in a feed. Give this sign a wording of one page, "
                "or set msg_feed_verify = false both here and in IRIS"
            )
        for page in pages:
            if len(page) > self.lines:
                return f"{key} has {len(page)} lines on a page, and the sign has {self.lines}"
            if len(longest := max(page, key=len)) > self.characters:
                return f"{longest!r} has {len(longest)} characters, and the sign has room for {self.characters}"
        return ""
