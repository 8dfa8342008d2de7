"""What a route asks for in its signature: a role, the service, the accounts or a site.

    @router.get("/api/sites/{site}/example")
    def example(who: Viewer, runner: Runner) -> ...

The role comes first, so that it is checked first.
"""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from controller.service.runner import SiteRunner
from controller.service.view import ServiceView
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Identity, Role
from estimators.support.documents import did_you_mean

# The middleware has read the token already. This only tells OpenAPI of it.
_BEARER = HTTPBearer(auto_error=False, description="From `curbwise token create`.")


def _requiring(role: Role) -> Callable[..., Awaitable[Identity]]:
    async def check(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Identity:
        who: Identity = request.state.identity
        if not who.role.covers(role):
            raise HTTPException(403, f"This needs the {role} role, and {who.name} has the {who.role} role.")
        return who

    return check


async def _service(request: Request) -> ServiceView:
    service: ServiceView = request.app.state.service
    return service


async def _accounts(request: Request) -> Accounts:
    accounts: Accounts = request.app.state.accounts
    return accounts


Viewer = Annotated[Identity, Depends(_requiring(Role.VIEWER))]
Operator = Annotated[Identity, Depends(_requiring(Role.OPERATOR))]
Admin = Annotated[Identity, Depends(_requiring(Role.ADMIN))]
TheService = Annotated[ServiceView, Depends(_service)]
TheAccounts = Annotated[Accounts, Depends(_accounts)]


class SiteNotRunning(HTTPException):
    def __init__(self, site: str, service: ServiceView) -> None:
        self.site, self.alarms = site, [alarm for alarm in service.alarms.active(site) if alarm.site]
        super().__init__(503, " ".join([f"The site {site} is not running.", *(alarm.detail for alarm in self.alarms)]))


async def _site_name(site: str, service: TheService) -> str:
    if site not in service.config.sites:
        raise HTTPException(404, f"There is no site {site!r}.{did_you_mean(site, service.config.sites)}")
    return site


SiteName = Annotated[str, Depends(_site_name)]
"""The site that `{site}` in the path names, whether or not it is running."""


async def _runner(name: SiteName, service: TheService) -> SiteRunner:
    if name not in service.runners:
        raise SiteNotRunning(name, service)
    return service.runners[name]


Runner = Annotated[SiteRunner, Depends(_runner)]
"""The same site, which must be running."""
