"""TAO recipes in each of their three forms."""

# Each is changed by some layer that text passes through: YAML, the kubelet, a shell, torchrun, Helm or Flux.
AWKWARD = [
    "",
    "two  words",
    "$(NODE_RANK) $$ $$(HOME) ${HOME} $HOME $local_rank `id`",
    'it\'s "quoted" \\d \\\\ \\n',
    "line\nbreak\n",
    "\ttab ",
    "* ; | & > #",
    "{{ .Id }} {other}",
    "1e5",
    "on",
    "--log",
    "-n",
    "größe 日本語",
]


def spec(command, *, tao=None, **keys):
    return {"tao": {"model": "net", "command": command, **(tao or {})}, **keys}


def bundle(command, *, args=None, nodes=1, gpus=1, **keys):
    mode = {"mode": "config", "config_format": "yaml", "spec": {}} if args is None else {"mode": "args", "args": args}
    return {
        "network_arch": "net",
        "action": "train",
        "image": "example.com/tao:1",
        "command": command,
        "declared_inputs": [],
        "declared_outputs": [{"spec_key": "results_dir", "type": "folder"}],
        "compute_shape": {"nodes": nodes, "gpus": gpus},
        **mode,
        **keys,
    }


def declared(key, uri, kind="file", **more):
    return {"spec_key": key, "type": kind, "uri": uri, **more}


def request(inner, *mounts, **keys):
    """Each mount is (source, target, read-only)."""
    rows = [dict(zip(("source", "target", "read_only"), mount, strict=True)) for mount in mounts]
    return {"schema_version": "1", "platform": "kubernetes", "spec_bundle": inner, "mounts": rows, **keys}
