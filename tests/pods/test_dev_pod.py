"""The dev pod, with a server of the test's own in place of the Kubernetes release site."""

from support.cluster import eventually
from support.needs import program
from support.pods import BUSYBOX, NODE_ADDRESS, PATIENCE, WORKSPACE, serving, with_rclone

CHECK = """\
export PATH=$PATH:/usr/local/bin
echo "$USER $PWD $HF_TOKEN"; kubectl; rclone version | cut -c 1-6 | head -n 1
stat -c %a ~/.ssh/id_ed25519; cat ~/.ssh/id_ed25519; touch note
"""


def test_the_dev_pod_has_the_workspace_the_secret_and_the_tools(site, tmp_path):
    for architecture in ("amd64", "arm64"):
        (tmp_path / architecture).write_text("#!/bin/sh\necho a kubectl\n")
    site.secret("researcher-secrets", HF_TOKEN="a-token", SSH_KEY_CONTENT="a key")
    template = with_rclone()
    (main,) = template["spec"]["containers"]
    template["spec"]["initContainers"] = [main | {"name": "tools"}]
    main["volumeMounts"] = [mount for mount in main["volumeMounts"] if mount["mountPath"] != "/bin/rclone"]
    address = f"{NODE_ADDRESS}:9100"
    infra = {
        "dev": {"kubectlUrl": f"http://{address}/{{arch}}"},
        "storage": {"image": BUSYBOX},
        "podTemplate": template,
    }
    with serving(site.node, program("busybox"), "httpd", "-f", "-p", address, "-h", tmp_path):
        site.compile("dev", {"tao": {"model": "net"}}, "--dev-pod", "--user", "researcher", **infra).apply()
        linked = ("exec", "researcher-dev-pod", "-c", "dev", "--", "test", "-e", "/usr/local/bin/rclone")
        eventually(lambda: site.kubectl(*linked, check=False).returncode == 0, PATIENCE)
    shown = site.kubectl("exec", "researcher-dev-pod", "-c", "dev", "--", "sh", "-ec", CHECK).stdout
    assert shown.splitlines() == [f"researcher {WORKSPACE}/researcher a-token", "a kubectl", "rclone", "600", "a key"]
    assert (site.volume / "researcher/note").exists()
