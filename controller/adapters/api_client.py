"""The command line's side of the HTTP API."""

import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from controller.config.loading import load_config
from estimators.errors import CurbwiseError, InputError

TIMEOUT_SECONDS = 30


class Refusal(CurbwiseError):
    def __init__(self, detail: str, code: str | None) -> None:
        super().__init__(detail)
        self.code = code


class SiteClient:
    """Finds the service by `url`, or else by the configuration."""

    def __init__(self, url: str | None, config: Path, site: str | None) -> None:
        # Not an option, since others on the computer can read a command line.
        self._token = os.environ.get("CURBWISE_TOKEN", "").strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise InputError("Set CURBWISE_TOKEN to a token from `curbwise token create NAME --role operator`.")
        self._trust = ssl.create_default_context()
        if url is None:
            settings = load_config(config).console
            url = settings.url
            if settings.cert_file:
                # Its own certificate, whichever name that was issued to, is then the only one trusted.
                self._trust = ssl.create_default_context(cafile=settings.cert_file)
                self._trust.check_hostname = False
                self._trust.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        self._url = url.rstrip("/")
        self._site = quote(site or self._only_site(), safe="")

    def ask(self, method: str, path: str = "", **fields: object) -> Any:
        """`path` is below the site's own."""
        return self._request(method, f"/{self._site}{path}", {k: v for k, v in fields.items() if v is not None})

    def acknowledge(self, name: str) -> Any:
        """Every alarm of this name. Gives the site's status."""
        active = self.ask("GET")["alarms"]
        answers = [
            self.ask("POST", "/acknowledgements", part=alarm["part"], subject=alarm["subject"])
            for alarm in active
            if alarm["name"] == name.lower()
        ]
        if not answers:
            raise InputError(f"No alarm is named {name!r}. Active: {', '.join(a['name'] for a in active) or 'none'}.")
        return answers[-1]

    def _only_site(self) -> str:
        names = [str(site["site"]) for site in self._request("GET", "", {})]
        if len(names) > 1:
            raise InputError(f"There are several sites ({', '.join(names)}). Name one with --site.")
        return names[0]

    def _request(self, method: str, path: str, fields: dict[str, Any]) -> Any:
        in_query = method in ("GET", "DELETE")
        try:
            answer = httpx.request(
                method,
                f"{self._url}/api/sites{path}",
                params=fields if in_query else None,
                json=None if in_query else fields,
                headers={"Authorization": f"Bearer {self._token}"},
                verify=self._trust,
                timeout=TIMEOUT_SECONDS,
                # A proxy named in the environment must not be handed the token.
                trust_env=False,
            )
            document = answer.json()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise CurbwiseError(f"No answer from {self._url} ({error}). Is `curbwise run` running there?") from None
        except ValueError:
            raise CurbwiseError(f"{self._url} answered {answer.status_code}, and not as curbwise does.") from None
        if answer.status_code == 401:
            raise InputError("The service does not know the token in CURBWISE_TOKEN. It may have been revoked.")
        if answer.is_error:
            raise Refusal(document.get("detail", answer.reason_phrase), document.get("code"))
        return document
