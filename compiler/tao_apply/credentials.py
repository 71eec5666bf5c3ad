"""Secrets. Values come from the environment, files or stdin, and reach kubectl on its stdin."""

import json
import os
import re
import sys
from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping, Sequence

import click

from tao_apply.console import say
from tao_apply.errors import Failure
from tao_apply.kube import Kube
from tao_apply.needs import needs_of
from tao_apply.pod_sets import pod_sets
from tao_apply.redaction import hide
from tao_apply.resources import ID, OWNER, RUN, Resource, dig
from tao_apply.source import Source

_OLD_NAMES = {
    "AWS_ACCESS_KEY_ID": "ACCESS_KEY",
    "AWS_SECRET_ACCESS_KEY": "SECRET_KEY",
    "AWS_ENDPOINT_URL": "S3_ENDPOINT_URL",
    "AWS_DEFAULT_REGION": "CLOUD_REGION",
}
_USUAL = (*_OLD_NAMES, "AWS_SESSION_TOKEN", "HF_TOKEN", "NGC_KEY")
_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_REGISTRY = "nvcr.io"


def _value(name: str) -> str | None:
    return os.environ.get(name) or os.environ.get(_OLD_NAMES.get(name, name))


def _require(names: Sequence[str]) -> None:
    if unset := [name for name in names if not _value(name)]:
        # What was given as a name may be a value, pasted by mistake.
        shown = (name if re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+", name) else "a name that was given" for name in unset)
        raise Failure(
            f"not set in the environment: {', '.join(shown)}", "Export it, such as with `read -rs NAME; export NAME`."
        )


def gathered(names: Sequence[str], from_stdin: bool) -> dict[str, str]:
    if not all(re.fullmatch(_VARIABLE, name) for name in names):
        raise click.UsageError(
            "Give the names of variables, or NAME=VALUE lines with --stdin: others can read a command line."
        )
    _require(names)
    values = {name: _value(name) or "" for name in names}
    for number, line in enumerate(sys.stdin.read().splitlines() if from_stdin else (), 1):
        if match := re.fullmatch(r"([-._a-zA-Z0-9]+)=(.*)", line):
            values[match[1]] = match[2]
        elif line.strip() and not line.startswith("#"):
            raise Failure(f"line {number} of stdin is not NAME=VALUE")
    return values


def store(kube: Kube, name: str, values: Mapping[str, str], labels: Mapping[str, str], kind: str = "Opaque") -> None:
    """Keys that are not given stay. Not `kubectl apply`, which would drop them."""
    if not values:
        raise click.UsageError("Give at least one value.")
    data = {key: b64encode(os.fsencode(value)).decode() for key, value in values.items()}
    hide(*values.values(), *data.values())
    metadata = {"name": name, "namespace": kube.namespace, "labels": dict(labels)}
    secret = Resource(apiVersion="v1", kind="Secret", metadata=metadata, type=kind, data=data)
    try:
        kube.run("create", "--validate=false", "-f", "-", stdin=json.dumps(secret).encode())
        verb = "created"
    except Failure as failure:
        if "already exists" not in failure.message:
            raise
        kube.patch(secret, secret)
        verb = "updated"
    click.echo(f"{verb} {secret} in {kube.namespace}: {', '.join(sorted(values))}", err=True)


def store_pull_secret(kube: Kube, name: str) -> None:
    _require(["NGC_KEY"])
    key = os.environ["NGC_KEY"].strip()
    login = b64encode(f"$oauthtoken:{key}".encode()).decode()
    hide(key, login)
    config = {"auths": {_REGISTRY: {"username": "$oauthtoken", "password": key, "auth": login}}}
    store(kube, name, {".dockerconfigjson": json.dumps(config)}, {}, "kubernetes.io/dockerconfigjson")


def _variables(source: Source) -> dict[tuple[str, str], str]:
    """The variable that each Secret key fills."""
    return {
        (reference["name"], reference["key"]): entry["name"]
        for pods in pod_sets(source.objects)
        for container in pods.containers
        for entry in container.get("env") or ()
        if (reference := dig(entry, "valueFrom.secretKeyRef"))
    }


def store_for_run(kube: Kube, source: Source) -> None:
    """The Secret `<run>-creds` is the run's own, and goes with it. Any other is shared: only what it lacks is added."""
    if kube.namespace_from == "--namespace" and kube.namespace != source.namespace:
        raise Failure(f"the run is compiled for namespace {source.namespace}, not {kube.namespace}", "Leave `-n` out.")
    kube, variables = kube.within(source.namespace), _variables(source)
    needs = [need for need in needs_of(pod_sets(source.objects)) if need.kind == "Secret"]
    live = {name: kube.get("Secret", name) for name in {need.name for need in needs}}
    run_labels = source.run.labels if source.run else {}
    stem = run_labels.get(RUN, "")

    def is_own(name: str) -> bool:
        old = live[name]
        return bool(stem) and name == f"{stem}-creds" and (not old or ID in old.labels)

    wanted: dict[str, dict[str, str]] = defaultdict(dict)
    for need in needs:
        if need.key and (is_own(need.name) or need.key not in dig(live[need.name], "data", {})):
            wanted[need.name][need.key] = variables.get((need.name, need.key), need.key)
        elif need.use == "environment" and (is_own(need.name) or not live[need.name]):
            wanted[need.name] |= {name: name for name in [one for one in _USUAL if _value(one)] or _USUAL[:2]}
    pulls = sorted({need.name for need in needs if need.use == "pull" and not live[need.name]})
    _require([*(name for keys in wanted.values() for name in keys.values()), *(["NGC_KEY"] if pulls else [])])
    for name in pulls:
        store_pull_secret(kube, name)
    for name, keys in wanted.items():
        labels = {key: run_labels[key] for key in (ID, RUN, OWNER) if key in run_labels} if is_own(name) else {}
        store(kube, name, {key: _value(variable) or "" for key, variable in keys.items()}, labels)
    if not wanted and not pulls:
        say("the run has every Secret that it needs")
