"""Every request passes here first, so a route that forgets to ask for a role is still closed to strangers."""

import base64
import time
from urllib.parse import urlencode

from starlette.datastructures import URL, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from controller.config.console import ConsoleSettings
from controller.storage.accounts import sessions, tokens
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Identity
from estimators.domain.vocabulary import HOUR

OPEN_PATHS = ("/sign-in", "/healthz", "/readyz")
STATIC_PREFIX = "/static/"

# The hash is that of an empty style element, which Plotly adds and then fills from its script.
CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; "
    "style-src 'self' 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(settings: ConsoleSettings) -> str:
    """Browsers share cookies between ports, and a demo must not sign anyone out of the real console."""
    return f"curbwise_{settings.port}"


def wants_page(request: Request) -> bool:
    """Some programs accept HTML by default. Under /api/, only a browser that follows a link is given it."""
    if request.url.path.startswith("/api/"):
        return "upgrade-insecure-requests" in request.headers and not _token(request)
    return "text/html" in request.headers.get("accept", "")


class AuthMiddleware:
    def __init__(self, app: ASGIApp, accounts: Accounts, settings: ConsoleSettings) -> None:
        self._app, self._accounts, self._settings = app, accounts, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_static = scope["path"].startswith(STATIC_PREFIX)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-cache" if is_static else "no-store"}
                MutableHeaders(scope=message).update(HEADERS | caching)
            await send(message)

        refusal = None if is_static else self._refusal(Request(scope))
        return await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        identity = request.state.identity = self._identify(request)
        if identity is None and request.scope["path"] not in OPEN_PATHS:
            return _ask_to_sign_in(request)
        if request.method not in ("GET", "HEAD") and not self._is_same_origin(request):
            return JSONResponse({"detail": "This request did not come from the console's own pages."}, 403)
        return None

    def _identify(self, request: Request) -> Identity | None:
        now = int(time.time())
        if token := _token(request):
            return tokens.holder(self._accounts, token, now)
        if secret := request.cookies.get(cookie_name(self._settings)):
            return sessions.holder(self._accounts, secret, now, self._settings.idle_hours * HOUR)
        return None

    def _is_same_origin(self, request: Request) -> bool:
        """A browser adds its cookie to what any page sends, but also says which page that was."""
        if site := request.headers.get("sec-fetch-site"):
            return site == "same-origin"
        # Browsers send that header only over TLS and to loopback.
        if origin := request.headers.get("origin"):
            return origin.partition("://")[2] == request.headers.get("host")
        return bool(_token(request)) or request.scope["path"] in OPEN_PATHS


def _token(request: Request) -> str:
    """Also as the password of Basic authentication, for programs that can send nothing else."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().rpartition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""


def _ask_to_sign_in(request: Request) -> Response:
    if wants_page(request):
        # A download is no page to come back to, but the page that offered it is.
        page = URL(request.headers.get("referer", "/")) if request.url.path.startswith("/api/") else request.url
        wanted = f"{page.path}?{page.query}".removesuffix("?")
        query = f"?{urlencode({'next': wanted})}" if request.method == "GET" and wanted != "/" else ""
        return RedirectResponse(f"/sign-in{query}", 303)
    detail = "Sign in, or send a valid token as `Authorization: Bearer TOKEN`."
    if "referer" in request.headers and not _token(request):  # a page's own script
        detail = "You are signed out, so this was not done."
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
