"""Damages a YAML or JSON file as people do: in its structure, or in its bytes."""

import copy
import json

import yaml

from support.needs import REPOSITORY

NUMBERS = [0, -1, 1, 2, 3, 7, 64, 101, 99999, 2**31, 2**63, 10**30, 0.5, 2.0, -0.0, 1e300, float("inf"), float("nan")]
TEXTS = [
    *("", " ", "a", "A", "a b", "a_b", "a.b", "-a", "a-", "1a", "a/b", "a/b/c", "a:b", "a=b", "x" * 64, "x" * 300),
    *(
        "/",
        "/a",
        "/a/",
        "//a",
        "..",
        "../a",
        "a/../b",
        ".",
        "/dev/shm",
        "/etc/tao-run",
        "/mnt/work",
        "s3://b/k",
        "s3://",
    ),
    *("0", "1", "-1", "1.5", "1e3", "089", "32GB", "1m", "4Gi", "50%", "true", "null", "???", "é", "٣", "日本", "😀"),
    *("${", "${a}", "${user:}", "${oc.env:A}", "${div:1,0}", "${.}", "\\${a}", "$(A)", "$$", "{{.A}}", "{config_path}"),
    *(
        "a\n",
        "a\nb",
        "\ta",
        "a\x00",
        "a\x7f",
        "a\x85",
        "a\u2028",
        "'",
        '"',
        "\\",
        "#",
        "*",
        "10.0.0.1",
        "nvidia.com/gpu",
    ),
    *(
        "Always",
        "Never",
        "Exists",
        "None",
        "Localhost",
        "main",
        "head",
        "ray-head",
        "tao",
        "job-name",
        "cpu",
        "training",
    ),
]
SHAPES = [None, True, False, [], {}, [[]], [None], [{}], ["a"], [1], {"a": "b"}, {"a": None}, {"name": "a"}, {1: 2}]
FRAGMENTS = [b"\t", b"\r", b"\n", b" ", b": ", b"- ", b"&a ", b"*a", b"<<: ", b"!!set ", b"? ", b"|", b"---\n", b"\x00"]
FRAGMENTS += [b"\xff", b"\xef\xbb\xbf", b"'", b'"', b"{", b"}", b"[", b"]", b",", b"#", b"${", b"%", b"~", b"\\ud800"]

_TYPES = json.loads((REPOSITORY / "schemas/kubernetes/1.34.json").read_text())
_CUSTOM = json.loads((REPOSITORY / "schemas/kubernetes/custom-resources.json").read_text())
_INFRA = json.loads((REPOSITORY / "schemas/infra.json").read_text())
_DEFINITIONS = _TYPES | _CUSTOM | _INFRA["$defs"]
_FRAGMENT_TYPES = {"podTemplate": "PodTemplateSpec", "affinity": "Affinity"}
# What the server says of these depends on its feature gates, or on objects that a site has.
_SITE_FIELDS = {"fileKeyRef", "podCertificate", "clusterTrustBundle", "restartPolicyRules", "hostnameOverride"}
_SITE_FIELDS |= {"stopSignal", "runtimeClassName", "overhead", "priority", "preemptionPolicy"}


def _slots(data, path=()):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key, (*path, key)
        if isinstance(value, dict | list):
            yield from _slots(value, (*path, key))


def _resolved(schema):
    return _DEFINITIONS[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _schema_at(path):
    schema = _INFRA
    for depth, key in enumerate(path):
        inner = schema.get("properties", {}).get(key) or schema.get("items") or schema.get("additionalProperties") or {}
        schema = _resolved(inner)
        if key in _FRAGMENT_TYPES or (key == "spec" and depth == 2 and path[0] in ("kuberay", "deployments")):
            schema = _DEFINITIONS[
                _FRAGMENT_TYPES.get(key, "RayClusterSpec" if path[0] == "kuberay" else "DeploymentSpec")
            ]
    return schema


def _fitting(random, schema):
    """A value of the right type, which is what gets past a schema."""
    schema = _resolved(schema)
    kind = schema.get("type")
    kind = random.choice(kind) if isinstance(kind, list) else kind
    if "enum" in schema:
        return random.choice(schema["enum"])
    if kind == "array":
        return [_fitting(random, schema["items"]) for _ in range(random.choice([0, 1, 1, 2]))]
    if properties := sorted(schema.get("properties", {}).keys() - _SITE_FIELDS):
        names = [*schema.get("required", ()), random.choice(properties)]
        return {name: _fitting(random, schema["properties"][name]) for name in names}
    if kind == "object":
        return {random.choice(["a", "cpu", *TEXTS[:12]]): _fitting(random, schema.get("additionalProperties") or {})}
    if kind == "boolean":
        return random.random() < 0.7
    return random.choice(NUMBERS[:9]) if kind in ("integer", "number") else random.choice(["a"] * 60 + TEXTS)


def _extend(random, data):
    """Adds a field that the infra's schema, or Kubernetes', has in that place."""
    maps = [((), data), *((path, holder[key]) for holder, key, path in _slots(data) if isinstance(holder[key], dict))]
    path, holder = random.choice(maps)
    properties = _schema_at(path).get("properties", {})
    if names := sorted(properties.keys() - _SITE_FIELDS):
        name = random.choice(names)
        holder[name] = _fitting(random, _schema_at((*path, name)))


def _restructure(random, data):
    slots = list(_slots(data))
    holder, key, _ = random.choice(slots)
    other, other_key, _ = random.choice(slots)
    value, roll = holder[key], random.randrange(10)
    if roll == 0:
        del holder[key]
    elif roll == 1:
        holder[key] = copy.deepcopy(other[other_key])
    elif roll == 2 and isinstance(holder, list):
        holder.append(copy.deepcopy(value))
    elif roll in (2, 3) and isinstance(holder, dict):
        holder[random.choice([str(key)[:-1], other_key, random.choice(TEXTS), 1, True, None])] = holder.pop(key)
    elif roll == 4:
        holder[key] = copy.deepcopy(random.choice([*SHAPES, [value], *NUMBERS]))
    elif isinstance(value, int | float):
        holder[key] = random.choice([*NUMBERS, value + 1, value * 2, str(value)])
    elif isinstance(value, str):
        text = random.choice(TEXTS)
        holder[key] = random.choice([text, text, value + text, text + value, value.upper(), value[:-1]])
    else:
        _restructure(random, data)


def _rewrite_bytes(random, content):
    start = random.randrange(len(content))
    lines = content.splitlines(keepends=True)
    row = random.randrange(len(lines))
    return random.choice(
        [
            content[:start],
            content[:start] + content[start + random.randint(1, 4) :],
            content[:start] + bytes([random.randrange(256)]) + content[start + 1 :],
            *(content[:start] + random.choice(FRAGMENTS) + content[start:] for _ in range(3)),
            b"".join([*lines[:row], random.choice([b"", lines[row] * 2, b"  " + lines[row]]), *lines[row + 1 :]]),
        ]
    )


def damaged(random, name, text):
    """The file's bytes, after one mistake or a few."""
    if random.random() < 0.2:
        return _rewrite_bytes(random, text.encode())
    data = yaml.load(text, yaml.CSafeLoader)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        if data:
            (_extend if name == "infra.yaml" and random.random() < 0.4 else _restructure)(random, data)
    dumped = json.dumps(data) if name.endswith(".json") else yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False)
    return dumped.encode()
