"""The dev pod: a shell on a CPU node, with the workspace, the user's Secret, kubectl and rclone."""

from tao_compile.diagnostics import refuse
from tao_compile.model.inputs import Inputs
from tao_compile.model.storage import storage_of
from tao_compile.model.texts import texts
from tao_compile.names import LABEL, dns_name
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.pods import literal, variables
from tao_compile.workloads.common import RCLONE_IMAGE
from tao_compile.workloads.scripts import piece

_TOOLS = {"name": "tao-tools", "mountPath": "/tao-tools"}
_SIZE = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "10Gi"}}


def lower_dev(inputs: Inputs) -> Plan:
    infra, user = inputs.infra, inputs.request.user
    if not user:
        fix = "Pass `--user NAME`, or set `user:` in tao.yaml."
        raise refuse("user-missing", inputs.request.at, "a dev pod needs a user", fix)
    name = dns_name(inputs.request.name or f"{user}-dev-pod", LABEL)
    workspace = storage_of(infra).workspace
    home = f"{workspace.mount_path}/{user}" if workspace else "/tmp"
    release = ".".join(map(str, (*inputs.profile.version("kubernetes"), 0)[:3]))
    kubectl = infra.get("dev.kubectlUrl", f"https://dl.k8s.io/release/v{release}/bin/linux/{{arch}}/kubectl")
    tools = {
        "name": "tools",
        "image": infra.get("storage.image", RCLONE_IMAGE),
        "command": ["/bin/sh", "-ec", literal(piece("dev_tools.sh")), "sh", literal(kubectl)],
        "volumeMounts": [_TOOLS],
    }
    shell = {
        "name": "dev",
        "command": ["/bin/sh", "-c", literal(piece("dev.sh"))],
        "workingDir": home,
        "env": variables({"USER": user, "TAO_DEV_HOME": home} | texts(infra, "launch.env")),
        "envFrom": [{"secretRef": {"name": infra.get("dev.secret", f"{user}-secrets"), "optional": True}}],
        "resources": _SIZE,
        "volumeMounts": [_TOOLS],
    }
    spec = {
        "restartPolicy": "Never",
        "initContainers": [tools],
        "containers": [shell],
        "volumes": [{"name": _TOOLS["name"], "emptyDir": {}}],
    }
    unit = Unit("Pod", "dev", name, (PodGroup("dev", "head", 1, 0, {"spec": spec}),), long_lived=True)
    return Plan(inputs, name, name, inputs.recipe, (unit,), {"network_arch": "dev", "action": "shell"})
