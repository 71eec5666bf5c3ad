"""Deployments with their Services, and the dev pod."""

from tao_compile.objects.base import Objects, support, workload
from tao_compile.plan import Plan, Unit
from tao_compile.values import Json, dig, present


def _ports(unit: Unit) -> list[Json]:
    ports = {
        (port["containerPort"], port.get("protocol", "TCP")): port.get("name")
        for container in unit.groups[0].template["spec"]["containers"]
        for port in container.get("ports", ())
    }
    # A Service with several ports must name each.
    return [
        present(
            port=number,
            targetPort=number,
            protocol=protocol,
            name=name or (f"{protocol.lower()}-{number}" if len(ports) > 1 else None),
        )
        for (number, protocol), name in ports.items()
    ]


def deployment(plan: Plan, unit: Unit) -> Objects:
    objects = {}
    selector, ports = dig(dict(unit.settings), "selector.matchLabels"), _ports(unit)
    if selector and ports:
        objects["service"] = support(
            plan, unit, "v1", "Service", spec={"type": "ClusterIP", "selector": selector, "ports": ports}
        )
    return objects | {
        "deployment": workload(
            plan, unit, "apps/v1", "Deployment", {**unit.settings, "template": unit.groups[0].template}
        )
    }


def pod(plan: Plan, unit: Unit) -> Objects:
    template = unit.groups[0].template
    own = template["metadata"]
    unit = unit._replace(labels=own["labels"], annotations={**unit.annotations, **own.get("annotations", {})})
    return {"pod": workload(plan, unit, "v1", "Pod", template["spec"])}
