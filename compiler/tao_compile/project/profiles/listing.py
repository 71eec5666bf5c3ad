"""The profiles that a project can use, as a table or one by one."""

import json
import os

from tao_compile.bundled import SHIPPED
from tao_compile.diagnostics import Diagnostic, Refusal, argument
from tao_compile.model.profile import Profile, load_profile
from tao_compile.project.layout import find_project
from tao_compile.source.dump import to_yaml
from tao_compile.source.files import Sources
from tao_compile.values import Json

_COLUMNS = ("NAME", "GPUS", "ARCH", "NVLINK", "NETWORK", "FROM", "DESCRIPTION")


def _project_folder() -> str:
    return os.path.dirname(find_project() or "")


def _files(profile: Profile) -> list[str]:
    return [layer.span().file for layer in profile.config.layers]


def _resolved(profile: Profile) -> Json:
    data = {key: value for key, value in profile.config.data.items() if not str(key).startswith("_")}
    if "versions" in data:  # as a number, 1.30 would print as 1.3
        data["versions"] = {part: profile.config.as_written(("versions", part)) for part in data["versions"]}
    return data


def _network(profile: Profile) -> str:
    network = profile.config.get("network", {})
    parts = [f"{claim['count']} {claim['deviceClass']}" for claim in network.get("claims", {}).values()]
    parts += [f"{count} {name}" for name, count in network.get("resources", {}).items() if "/" in str(name)]
    return ", ".join(parts) or ("pod settings" if "podTemplate" in network else "-")


def _row(profile: Profile) -> tuple[str, ...]:
    return (
        profile.name,
        str(profile.gpus),
        profile.config.get("architecture", "-"),
        f"{profile.domain_nodes} nodes" if profile.domain_nodes else "-",
        _network(profile),
        "shipped" if _files(profile)[-1].startswith(SHIPPED) else "project",
        " ".join(profile.config.get("description", "").split()),
    )


def every(as_json: bool) -> tuple[str, list[Diagnostic]]:
    """A profile that does not load is reported, and the others are still listed."""
    sources, project = Sources("."), _project_folder()
    profiles: list[Profile] = []
    faults: list[Diagnostic] = []
    for name in sources.names("profiles", project):
        try:
            profiles.append(load_profile(sources, project, name, argument(name)))
        except Refusal as refusal:
            faults += refusal.diagnostics
    if as_json:
        return json.dumps({profile.name: _resolved(profile) for profile in profiles}, indent=2) + "\n", faults
    rows = [_COLUMNS, *map(_row, profiles)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows), faults


def one(name: str, as_json: bool) -> str:
    profile = load_profile(Sources("."), _project_folder(), name, argument(name))
    if as_json:
        return json.dumps(_resolved(profile), indent=2) + "\n"
    return f"# Layers, lowest first: {', '.join(_files(profile))}\n{to_yaml(_resolved(profile))}"
