"""Imports point one way, and the pure stages stay pure."""

import ast

from support.needs import REPOSITORY

LAYERS = [
    {"bundled", "limits", "values", "marks", "well_known", "__init__"},
    {"diagnostics"},
    {"source"},
    {"model"},
    {"pods"},
    {"plan"},
    {"names"},
    {"workloads", "placement", "rules"},
    {"objects"},
    {"emit"},
    {"pipeline"},
    {"project"},
    {"api", "cli"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}
IMPURE = {
    "time",
    "datetime",
    "random",
    "uuid",
    "getpass",
    "socket",
    "subprocess",
    "urllib",
    "shutil",
    "tempfile",
    "locale",
}


def modules(package):
    top = REPOSITORY / "compiler" / package
    for path in top.rglob("*.py"):
        if path.parent.name != "scripts":  # those run in pods
            yield path.relative_to(top).parts[0].removesuffix(".py"), path


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_a_stage_imports_only_earlier_stages():
    for stage, path in modules("tao_compile"):
        for package, *rest in imports(path):
            assert package != "tao_apply", path
            if package == "tao_compile" and rest[0] not in (stage, "__version__"):
                assert RANK[rest[0]] < RANK[stage], f"{path} imports {rest[0]}"


def test_the_pipeline_reads_no_clock_environment_or_network():
    for stage, path in modules("tao_compile"):
        if RANK[stage] <= RANK["pipeline"]:
            assert not {parts[0] for parts in imports(path)} & IMPURE, path
            assert not any(word in path.read_text() for word in ("os.environ", "getenv", "expanduser")), path


def test_the_applier_never_imports_the_compiler():
    for _, path in modules("tao_apply"):
        assert "tao_compile" not in {parts[0] for parts in imports(path)}, path
