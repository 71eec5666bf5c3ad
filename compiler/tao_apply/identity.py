"""Who is asking, and whether an object is theirs to change."""

import getpass
import os
import re
from collections.abc import Iterable
from pathlib import Path

from tao_apply.errors import Failure
from tao_apply.resources import Resource, dig


def project_file() -> Path | None:
    here = Path.cwd()
    paths = (folder / name for folder in (here, *here.parents) for name in ("tao.yaml", "tao.yml"))
    return next(filter(Path.is_file, paths), None)


def project_user() -> str | None:
    import yaml

    path = project_file()
    try:
        user = dig(yaml.load(path.read_bytes(), yaml.CBaseLoader), "user") if path else None
    except yaml.YAMLError:
        return None  # the compiler says what is wrong with it
    return user if isinstance(user, str) and user not in ("", "null", "~") else None


def as_label(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def login() -> str:
    try:
        return as_label(os.environ.get("NRL_K8S_USER") or getpass.getuser())
    except (KeyError, OSError):  # a container's user need not have a name
        return f"uid-{os.getuid()}"


def user_name(given: str | None) -> str:
    return as_label(given or project_user() or login())


def foreign(objects: Iterable[Resource], user: str | None) -> list[Resource]:
    mine = {as_label(user)} if user else {user_name(None), login()}
    return [made for made in objects if made.owner and as_label(made.owner) not in mine]


def require_own(objects: Iterable[Resource], user: str | None, force: bool) -> None:
    if not force and (theirs := foreign(objects, user)):
        message = f"{theirs[0]} belongs to {theirs[0].owner}, and you are {user_name(user)}"
        raise Failure(message, "Ask them, or pass `--force`.")
