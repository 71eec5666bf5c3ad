"""A Ray worker's start command, run by bash with stand-ins for `nvidia-smi` and `ray`."""

import json
import os
import subprocess

import pytest

from support.project import environment, only, pod_templates

UUID = "9b3c1f52-7a10-4c0e-8d2b-5f6e7a8b9c0d"
REPORT = """\
GPU 00000008:06:00.0
    GPU UUID                              : GPU-11111111-2222-3333-4444-555555555555
    Fabric
        State                             : Completed
        CliqueId                          : 32766
        ClusterUUID                       : {}
"""


def start(project, tmp_path, report, *words, host="worker-a", **image):
    """What `ray` was given, the variables that it saw, and the process."""
    template = pod_templates(only(project.render("grpo.yaml", *words), "RayJob"))[1]
    assert template["metadata"]["annotations"]["ray.io/overwrite-container-cmd"] == "true"
    programs = {
        "nvidia-smi": f"cat <<END\n{report * 4}END" if report else "exit 127",
        "ray": 'printf "%s\\n" "$FROM_SETUP$LD_LIBRARY_PATH" "$@"; exit 3',
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    container = template["spec"]["containers"][0]
    command = [word.replace("$$", "$") for word in (*container["command"], *container["args"])]  # as the kubelet does
    env = {"PATH": f"{tmp_path}:{os.defpath}", "HOSTNAME": host, "KUBERAY_GEN_RAY_START_CMD": "ray start --block "}
    result = subprocess.run(command, env=env | image, capture_output=True, text=True, check=False)
    assert result.returncode == 3, result.stderr
    setup, *arguments = result.stdout.splitlines()
    return arguments, setup, result


def test_a_worker_advertises_its_domain_and_a_rank_of_its_own(project, tmp_path):
    ranks = set()
    for host in ("worker-a", "worker-b"):
        (*kuberays, ours), _, _ = start(project, tmp_path, REPORT.format(UUID), host=host)
        resources = json.loads(ours.removeprefix("--resources="))
        ranks.add(resources.pop("topo_rank"))
        assert (kuberays, resources) == (["start", "--block"], {f"nvlink_domain_{UUID}": 1})
    assert len(ranks) == 2 and min(ranks) >= 1


@pytest.mark.parametrize("uuid", [None, "N/A", "00000000-0000-0000-0000-000000000000"])
def test_without_a_domain_ray_still_starts(project, tmp_path, uuid):
    arguments, _, result = start(project, tmp_path, uuid and REPORT.format(uuid))
    assert arguments == ["start", "--block"] and "no NVLink domain" in result.stderr


def test_the_networks_setup_script_is_sourced_first(project, tmp_path):
    (tmp_path / "setup.sh").write_text("export FROM_SETUP=yes\n")
    project.write("profiles/site.yaml", {"defaults": "gb300", "network": {"setup": str(tmp_path / "setup.sh")}})
    assert start(project, tmp_path, REPORT.format(UUID), "--profile", "site")[1] == "yes"


def test_the_networks_libraries_go_ahead_of_the_images_in_workers_the_driver_and_tao_ranks(project, tmp_path):
    gke = ("--profile", "gke-a4x-max")
    assert start(project, tmp_path, None, *gke, LD_LIBRARY_PATH="/image")[1] == "/usr/local/nvidia/lib64:/image"
    assert start(project, tmp_path, None, *gke)[1] == "/usr/local/nvidia/lib64"
    for recipe in ("grpo.yaml", "dino.yaml"):
        objects = project.render(recipe, *gke)
        assert 'export LD_LIBRARY_PATH=/usr/local/nvidia/lib64"' in only(objects, "ConfigMap")["data"]["launch.sh"]
        for template in pod_templates(objects[-1]):
            assert environment(template).keys() & {"LD_LIBRARY_PATH", "NCCL_MNNVL_ENABLE"} == {"NCCL_MNNVL_ENABLE"}
