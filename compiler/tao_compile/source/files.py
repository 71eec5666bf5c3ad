"""The compiler's only way to its input files. Each is parsed once, and every read is recorded."""

import os
import stat
from collections import OrderedDict
from functools import cache
from hashlib import sha256

from tao_compile import limits
from tao_compile.bundled import SHIPPED, on_disk
from tao_compile.diagnostics import Refusal, Span, refuse
from tao_compile.diagnostics.hints import nearest
from tao_compile.source.config import Config, config_of
from tao_compile.source.merge import merge
from tao_compile.source.parse import parse

Reads = dict[str, str | None]  # a path, and its content's SHA-256, or None where the file was looked for in vain
_FILES_KEPT = 256
SUFFIXES = (".yaml", ".yml", ".json")


class Sources:
    """Paths are relative to `root`, or absolute, or start with `<shipped>/`."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.reads: Reads = {}
        self._loaded: OrderedDict[tuple[str, str], tuple[Config | Refusal, Reads]] = OrderedDict()
        self._named: dict[tuple[str, str, str], tuple[str | None, Reads]] = {}
        self._real = cache(lambda folder: os.path.realpath(on_disk(self.root, folder)))

    def read(self, path: str, asked_at: Span) -> bytes:
        try:
            # Not blocking: opening a named pipe would wait for ever.
            with open(os.open(on_disk(self.root, path), os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode):
                    raise refuse("file-missing", asked_at, f"`{path}` is not a regular file", "Name a file.")
                if status.st_size > limits.FILE_BYTES:
                    message = f"`{path}` is past the limit of {limits.FILE_BYTES >> 20} MiB for one file"
                    raise refuse("input-limit", asked_at, message, "Keep data in a volume, and settings in the file.")
                content = file.readall()
        except (OSError, ValueError) as problem:
            self.reads[path] = None
            folder, name = os.path.split(path)
            close = nearest(name, set(self.listing(folder)) - {name})
            fix = f"Did you mean `{close}`?" if close else "Correct the path. In a file, it is relative to that file."
            reason = getattr(problem, "strerror", None) or "not a valid path"
            raise refuse("file-missing", asked_at, f"cannot read `{path}`: {reason}", fix) from None
        self.reads[path] = sha256(content).hexdigest()
        return content

    def exists(self, path: str) -> bool:
        found = os.path.isfile(on_disk(self.root, path))
        if not found:
            self.reads[path] = None
        return found

    def listing(self, folder: str) -> list[str]:
        """For hints and for `profiles`; no output may depend on it, since it is not recorded."""
        try:
            return sorted(os.listdir(on_disk(self.root, folder)))
        except (OSError, ValueError):
            return []

    def beside(self, file: str, reference: str) -> str:
        """The path that `reference` means when `file` names it."""
        joined = os.path.join(os.path.dirname(file), reference)
        if ".." not in joined or "\0" in joined:
            return os.path.normpath(joined)
        # Only the file system knows what `..` is behind a symbolic link.
        tidy = os.path.normpath(joined)
        return tidy if self._real(os.path.dirname(joined)) == self._real(os.path.dirname(tidy)) else joined

    def named(self, folder: str, name: str, project: str | None) -> str | None:
        """A profile or overlay: the project's own, else the shipped one. With no project, the shipped one."""
        key = (folder, name, SHIPPED if project is None else project)
        if key not in self._named:
            outer, self.reads = self.reads, {}
            own = [] if project is None else [os.path.join(project, folder, name + end) for end in SUFFIXES]
            candidates = [*map(os.path.normpath, own), f"{SHIPPED}{folder}/{name}.yaml"]
            self._named[key] = (next(filter(self.exists, candidates), None), self.reads)
            self.reads = outer
        path, reads = self._named[key]
        self.reads.update(reads)
        return path

    def names(self, folder: str, project: str) -> list[str]:
        files = [*self.listing(os.path.join(project, folder)), *self.listing(SHIPPED + folder)]
        return sorted({os.path.splitext(file)[0] for file in files if file.endswith(SUFFIXES)})

    def load(self, path: str, asked_at: Span, library: str = "", chain: tuple[str, ...] = ()) -> Config:
        """A file merged over its `defaults:`. In a `library` (profiles, overlays) parents may be given by name."""
        key = (path, library)
        if key not in self._loaded:
            outer, self.reads = self.reads, {}
            try:
                content = self.read(path, asked_at)
                try:
                    loaded: Config | Refusal = self._inherit(config_of(parse(path, content)), path, library, chain)
                except Refusal as refusal:
                    if refusal.diagnostics[0].rule == "defaults-cycle":
                        raise  # its message depends on where the chain began
                    loaded = refusal
                self._loaded[key] = (loaded, self.reads)
            finally:
                self.reads = outer | self.reads
            if len(self._loaded) > _FILES_KEPT:
                self._loaded.popitem(last=False)
        self._loaded.move_to_end(key)
        loaded, reads = self._loaded[key]
        self.reads.update(reads)
        if isinstance(loaded, Refusal):
            raise Refusal(*loaded.diagnostics)
        return loaded

    def _inherit(self, own: Config, path: str, library: str, chain: tuple[str, ...]) -> Config:
        if "defaults" not in own.data:
            return own
        listed = own.data["defaults"]
        chain = (*chain, path)
        base = Config({}, (), own.origin)
        for index, reference in enumerate(listed if type(listed) is list else [listed]):
            at = own.span(("defaults", index))
            if type(reference) is not str or not reference:
                fix = "Write `defaults: parent.yaml`, or a list of paths. Hydra's config groups are not supported."
                raise refuse("invalid-value", at, "`defaults` takes paths", fix)
            parent = self._parent(path, reference, library)
            if parent in chain:
                cycle = " -> ".join((*chain[chain.index(parent) :], parent))
                raise refuse("defaults-cycle", at, f"`defaults` forms a cycle: {cycle}", "Remove one of the links.")
            if len(chain) > limits.NESTING or len(base.layers) > limits.PARENTS:
                message = f"`defaults` is past the limit of {limits.NESTING} levels or {limits.PARENTS} files"
                raise refuse("input-limit", at, message, "Inherit from fewer files.")
            base = merge(base, self.load(parent, at, library, chain))
        return merge(base, own.with_data({key: value for key, value in own.data.items() if key != "defaults"}))

    def _parent(self, child: str, reference: str, library: str) -> str:
        if library and not reference.endswith(SUFFIXES) and "\0" not in reference:
            # A file that names itself extends the shipped one that it shadows.
            shipped_only = child.startswith(SHIPPED) or os.path.splitext(os.path.basename(child))[0] == reference
            project = None if shipped_only else os.path.dirname(os.path.dirname(child))
            if found := self.named(library, reference, project):
                return found
        return self.beside(child, reference)
