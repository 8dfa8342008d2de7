"""`curbwise user` and `curbwise token`. They change the accounts file directly, so the service may be stopped."""

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.accounts.roles import Role
from controller.cli.common import ConfigOption, JsonOption, config_path
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.accounts.database import Accounts

BY = "command line"

Name = Annotated[str, typer.Argument(metavar="NAME", help="As the audit log will show it.")]
ROLE_HELP = "A viewer looks, an operator also acts on signs, and an admin also manages accounts."
RoleOption = Annotated[Role, typer.Option(case_sensitive=False, help=ROLE_HELP)]

user = typer.Typer(help="Manage who can sign in to the console.", no_args_is_help=True)
token = typer.Typer(help="Manage tokens for the HTTP API.", no_args_is_help=True)


@user.command("add")
def add_user(name: Name, role: RoleOption, config: ConfigOption = None) -> None:
    """Add a person. The password is asked for, or read from standard input."""
    from controller.accounts import users

    with _open(config) as accounts:
        users.add(accounts, users.checked_name(name), role, _new_password(), BY)
    print(f"{name} can now sign in as {role}.")


@user.command("password")
def change_password(name: Name, config: ConfigOption = None) -> None:
    """Set a person's password, and sign them out everywhere."""
    from controller.accounts import users

    with _open(config) as accounts:
        users.set_password(accounts, name, _new_password(), BY)
    print(f"{name} has a new password.")


@user.command("role")
def change_role(
    name: Name, role: Annotated[Role, typer.Argument(case_sensitive=False, help=ROLE_HELP)], config: ConfigOption = None
) -> None:
    """Change a person's role, with effect at once."""
    from controller.accounts import users

    with _open(config) as accounts:
        users.set_role(accounts, name, role, BY)
    print(f"{name} now has the {role} role.")


@user.command("remove")
def remove_user(name: Name, config: ConfigOption = None) -> None:
    """Remove a person, and the tokens that bear their name."""
    from controller.accounts import users

    with _open(config) as accounts:
        users.remove(accounts, name, BY)
    print(f"Removed {name}.")


@user.command("list")
def list_users(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """List who can sign in."""
    from controller.accounts import users

    with _open(config) as accounts:
        _print("Users", ("name", "role", "created"), [u.as_document() for u in users.everyone(accounts)], as_json)


@token.command("create")
def create_token(name: Name, role: RoleOption, config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """Print a new token. It is stored hashed, and cannot be shown again."""
    from controller.accounts import tokens
    from controller.cli.output import print_json

    with _open(config) as accounts:
        secret = tokens.create(accounts, name, role, BY)
    if as_json:
        print_json({"name": name, "role": role, "token": secret})
    else:
        print(secret)


@token.command("revoke")
def revoke_token(
    which: Annotated[str, typer.Argument(metavar="NAME|ID", help="A name revokes every token that bears it.")],
    config: ConfigOption = None,
) -> None:
    """Revoke a token, with effect at once."""
    from controller.accounts import tokens

    with _open(config) as accounts:
        for revoked in tokens.revoke(accounts, which, BY):
            print(f"Revoked token {revoked.id} of {revoked.name}.")


@token.command("list")
def list_tokens(config: ConfigOption = None, as_json: JsonOption = False) -> None:
    """List the tokens in force, and when each was last used."""
    from controller.accounts import tokens

    with _open(config) as accounts:
        documents = [t.as_document() for t in tokens.in_force(accounts)]
    _print("Tokens", ("id", "name", "role", "created", "used"), documents, as_json)


def _open(config: Path | None) -> "Accounts":
    from controller.accounts.database import Accounts
    from controller.config import load_config

    return Accounts(load_config(config_path(config)).data_folder)


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass()
    if getpass.getpass("Again: ") != password:
        raise InputError("The two passwords differ.")
    return password


def _print(title: str, keys: tuple[str, ...], documents: list[dict[str, object]], as_json: bool) -> None:
    from controller.cli.output import print_json, print_table

    if as_json:
        print_json(documents)
    else:
        rows = ([str(document[key] or "never") for key in keys] for document in documents)
        print_table(title, [key.capitalize() for key in keys], rows, text_columns=len(keys))


def register(app: typer.Typer) -> None:
    app.add_typer(user, name="user")
    app.add_typer(token, name="token")
