"""A run's layout in Mermaid: heads, segments and claims."""

import re
from collections.abc import Iterator
from itertools import groupby

from tao_compile.diagnostics.text import counted
from tao_compile.values import Json

_SEGMENTS_DRAWN, _BOXES = 4, 24


def _plain(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ._-]", "_", text)[:63]


def _boxes(groups: list[Json]) -> Iterator[tuple[str, Json]]:
    """Many equal segments are one box."""
    for name, alike in groupby(groups, lambda group: (re.sub(r"-\d+$", "", group["name"]), group | {"name": ""})):
        members = list(alike)
        if len(members) > _SEGMENTS_DRAWN:
            yield f"{len(members)} x {_plain(name[0])}", members[0]
        else:
            yield from ((_plain(group["name"]), group) for group in members)


def picture(groups: list[Json]) -> str:
    lines: list[str] = ["flowchart LR"]
    heads: dict[str, str] = {}
    claims: dict[tuple[str, str], str] = {}
    several_roles = len({group["role"] for group in groups}) > 1
    for index, (title, group) in enumerate(list(_boxes(groups))[:_BOXES]):
        box, role = f"g{index}", group["role"]
        size = counted(group["pods"], "pod") + (f" x {counted(group['gpus'], 'GPU')}" if group["gpus"] else "")
        title = f"{_plain(role)} {title}" if several_roles and role != title else title
        lines.append(f'  {box}["{title}<br/>{size}{"<br/>one NVLink domain" if "segment" in group else ""}"]')
        if group["name"] == "head":
            heads[role] = box
        elif role in heads:
            lines.append(f"  {heads[role]} --> {box}")
        for claim in group.get("claims", ())[:4]:
            if (role, claim) not in claims:
                claims[role, claim] = f"c{len(claims)}"
                lines.append(f'  {claims[role, claim]}(["{_plain(claim)}"])')
            lines.append(f"  {box} -.- {claims[role, claim]}")
    return "\n".join(lines)
