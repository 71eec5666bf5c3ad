"""What all objects have in common."""

from collections.abc import Mapping

from tao_compile import marks
from tao_compile.model.texts import texts
from tao_compile.placement.labels import identity
from tao_compile.plan import Plan, Unit
from tao_compile.values import Json, present

Objects = dict[str, Json]  # in start order, by a key that is the same in every variant of a run


def _object(api: str, kind: str, metadata: Json, wave: int, annotations: Mapping[str, str], body: Json) -> Json:
    order = {marks.WAVE: str(wave), "argocd.argoproj.io/sync-wave": str(wave)}
    return {"apiVersion": api, "kind": kind, "metadata": metadata | {"annotations": {**annotations, **order}}, **body}


def workload(plan: Plan, unit: Unit, api: str, kind: str, spec: Json) -> Json:
    metadata = {"name": unit.name, "namespace": plan.namespace, "labels": dict(unit.labels)}
    return _object(api, kind, metadata, unit.wave * 2, unit.annotations, {"spec": spec})


def support(plan: Plan, unit: Unit, api: str, kind: str, name: str | None = None, **body: Json | bool) -> Json:
    """An object that a workload needs, and so comes one wave before it."""
    labels = texts(plan.infra, "labels") | identity(plan, unit)
    metadata = {"name": name or unit.name, "namespace": plan.namespace, "labels": labels}
    return _object(api, kind, metadata, unit.wave * 2 - 1, {}, present(**body))
