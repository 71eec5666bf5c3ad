"""Object names that fit Kubernetes' and the operators' limits."""

import re
from hashlib import sha256

from tao_compile.plan import PENDING_DIGEST

RAY_JOB, RAY_CLUSTER, LABEL = 47, 53, 63


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def short_hash(text: str, length: int = 8) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:length]


def dns_name(text: str, limit: int) -> str:
    """A DNS-1035 label, which Services and Ray objects need: it starts with a letter."""
    name = slug(text)
    return (name if name[:1].isalpha() else f"run-{name}")[:limit].rstrip("-")


def with_digest(name: str, limit: int, suffix: str = "", digest: str = PENDING_DIGEST) -> str:
    tail = f"{suffix}-{digest}"
    return dns_name(name, limit - len(tail)) + tail


def sibling(run_id: str, suffix: str) -> str:
    """The name of another of a run's objects: cut to fit, but with the whole digest."""
    return with_digest(run_id.removesuffix(PENDING_DIGEST), LABEL, f"-{suffix}")


def tao_job_name(job_id: str) -> str:
    """TAO's own rule, for action requests."""
    if re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,50}[a-z0-9])?", job_id):
        return job_id
    stem = re.sub(r"[^a-z0-9-]+", "-", job_id.lower()).strip("-")[:41].strip("-") or "tao-job"
    return f"{stem}-{short_hash(job_id, 10)}"


def request_id(job_id: str, limit: int, *, as_host: bool) -> str:
    """TAO's name for an action request, with the digest. A Job's name may start with a digit; a host's may not."""
    name = tao_job_name(job_id)
    stem = name[: limit - len(PENDING_DIGEST) - 1].rstrip("-")
    return with_digest(name, limit) if as_host else f"{stem}-{PENDING_DIGEST}"


def run_label(name: str) -> str:
    """A run's name as a label value."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name)[:LABEL].strip("-_.") or "run"
