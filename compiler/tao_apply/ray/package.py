"""Packs the code that a Ray job starts in."""

import io
import os
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tao_apply.errors import Failure

_LIMIT = 100 * 2**20
_GYM = "3rdparty/Gym-workspace/Gym"
# What a NeMo-RL checkout needs, where it has it.
_DEFAULT_PATHS = (
    *("nemo_rl", "examples", "infra/examples", "tests/check_metrics.py", "tests/json_dump_tb_logs.py"),
    *(f"{_GYM}/{path}" for path in ("nemo_gym", "resources_servers", "pyproject.toml", "uv.lock")),
    *(f"{_GYM}/{path}" for path in ("responses_api_models/vllm_model", "responses_api_agents/simple_agent")),
    "3rdparty/Megatron-Bridge-workspace/Megatron-Bridge/3rdparty/Megatron-LM/megatron",
)
_LEFT_OUT = (
    ".git",
    ".gitignore",
    ".venv",
    ".env",
    ".env.*",
    ".netrc",
    "__pycache__",
    "*.py[co]",
    ".*_cache",
    "*.egg-info",
)
_FIX = "List what the run needs under `launch.rayUploadPaths`, relative to `--repo-root`."


class Package(NamedTuple):
    digest: str
    archive: bytes

    @property
    def name(self) -> str:
        return f"_ray_pkg_{self.digest}.zip"


def _files(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for child in path.iterdir():
            if not any(fnmatch(child.name, pattern) for pattern in _LEFT_OUT):
                yield from _files(child, (*above, real))


def _chosen(root: Path, paths: Sequence[str]) -> list[Path]:
    for path in paths:
        if os.path.isabs(path) or os.path.normpath(path).split(os.sep)[0] == "..":
            raise Failure(f"the upload path `{path}` leaves {root}", _FIX)
        if not (root / path).exists():
            raise Failure(f"the upload path `{path}` is not in {root}", _FIX)
    files = sorted({file for path in paths or _DEFAULT_PATHS for file in _files(root / os.path.normpath(path))})
    if not files:
        raise Failure(f"there is no code to upload in {root}", f"Run from a NeMo-RL checkout. Or: {_FIX}")
    return files


def _too_large(root: Path, files: Sequence[Path]) -> Failure:
    sizes = Counter({str(file.relative_to(root)): file.stat().st_size for file in files})
    largest = ", ".join(f"{name} ({size / 2**20:.0f} MiB)" for name, size in sizes.most_common(3))
    fix = "Narrow `launch.rayUploadPaths`, or use `--code-source image` or `lustre`."
    return Failure(f"the upload is over Ray's limit of 100 MiB; its largest files are {largest}", fix)


@cache
def pack(root: Path, paths: tuple[str, ...]) -> Package:
    """The same files give the same digest, whenever they were written."""
    files, buffer, digest = _chosen(root, paths), io.BytesIO(), sha256()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            entry = zipfile.ZipInfo(file.relative_to(root).as_posix())
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.external_attr = (0o100755 if file.stat().st_mode & 0o100 else 0o100644) << 16
            digest.update(f"{entry.filename}\0{entry.external_attr}\0{file.stat().st_size}\0".encode(errors="replace"))
            with file.open("rb") as reader, archive.open(entry, "w", force_zip64=True) as writer:
                while chunk := reader.read(2**20):
                    digest.update(chunk)
                    writer.write(chunk)
                    if buffer.tell() > _LIMIT:
                        raise _too_large(root, files)
    if buffer.tell() > _LIMIT:
        raise _too_large(root, files)
    return Package(digest.hexdigest()[:16], buffer.getvalue())
