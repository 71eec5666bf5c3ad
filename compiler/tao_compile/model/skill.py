"""A TAO model's skill_info.yaml: the image, command, inputs and spec schema of one action."""

import json
import os
from functools import lru_cache
from typing import NamedTuple

from tao_compile.diagnostics import Span, refuse
from tao_compile.diagnostics.hints import choose
from tao_compile.model.schema import schema
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.values import Json


class Skill(NamedTuple):
    info: Config
    action: Config
    folder: str
    spec_schema: Json | None  # in TAO's own dialect
    templates: tuple[Json, ...]  # the spec templates that it ships for this action


@lru_cache(maxsize=32)
def _parsed(content: bytes) -> object:
    return json.loads(content)  # this accepts `Infinity`, which most of TAO's schemas hold


def load_skill(sources: Sources, path: str, at: Span, action: str, action_at: Span) -> Skill:
    info = sources.load(path, at)
    schema("skill").require(info)
    if action not in info.data["actions"]:
        there = info.span("actions").saying("its actions")
        raise refuse(
            "unknown-name",
            action_at,
            f"the skill has no action `{action}`",
            choose(action, info.data["actions"]),
            there,
        )
    references = os.path.dirname(path)
    folder = os.path.dirname(references) if os.path.basename(references) == "references" else references
    schema_path = os.path.join(folder, "schemas", f"{action}.schema.json")
    spec_schema = None
    if sources.exists(schema_path):
        try:
            spec_schema = _parsed(sources.read(schema_path, at))
        except (ValueError, RecursionError) as problem:
            place = Span(schema_path, getattr(problem, "lineno", 1), getattr(problem, "colno", 1))
            raise refuse(
                "yaml-syntax", place, "the skill's schema is not valid JSON", "Restore the file.", at
            ) from None
    paths = (
        os.path.join(references, f"spec_template{end}.yaml")
        for end in (f"_{action}", f"_deploy_{action}", "_deploy", "")
    )
    templates = tuple(sources.load(path, at).data for path in paths if sources.exists(path))
    return Skill(
        info, info.section(("actions", action)), folder, spec_schema if type(spec_schema) is dict else None, templates
    )
