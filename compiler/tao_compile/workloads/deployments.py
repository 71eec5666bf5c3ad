"""Long-lived Deployments that a run talks to."""

from tao_compile.model.inputs import Inputs
from tao_compile.plan import PodGroup, Unit
from tao_compile.pods import gpus_in

WAVE = -6


def deployment_units(inputs: Inputs) -> list[Unit]:
    units = []
    for key, section in sorted(inputs.infra.get("deployments", {}).items()):
        origin = ("deployments", key)
        settings = dict(section["spec"])
        template = {"spec": {"containers": []}} | settings.pop("template")
        gpus = gpus_in(template, inputs.profile.gpu_resource)
        group = PodGroup(key, "service", settings.get("replicas", 1), gpus, template, (*origin, "spec", "template"))
        units.append(
            Unit("Deployment", key, section["name"], (group,), settings, origin=origin, wave=WAVE, long_lived=True)
        )
    return units
