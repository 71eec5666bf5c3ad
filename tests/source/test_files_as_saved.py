"""A file as people save it gives the clean file's result, or a message that names the cause."""

import json
import os

import pytest
import yaml

ENTRYPOINT = (
    "launch:\n  entrypoint: |\n    set -e\n    echo grüße 🚀\n    python run.py \\\n      --config {config_path}\n"
)
SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "both": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "document marks": lambda text: f"---\n{text}...\n",
    "trailing separator": lambda text: f"{text}---\n",
    "comments": lambda text: f"# naïve 日本語\n{text}# end",
    "no last newline": lambda text: text.rstrip("\n"),
}


@pytest.fixture
def clean(project):
    project.append("infra.yaml", ENTRYPOINT)
    return project.render("grpo.yaml")


@pytest.mark.parametrize("how", SAVED)
def test_the_result_is_the_clean_file_s(project, clean, how):
    for name in ("base.yaml", "grpo.yaml", "infra.yaml"):
        project.write(name, SAVED[how](project.read(name)).encode())
    assert project.render("grpo.yaml") == clean


@pytest.mark.parametrize("options", [{}, {"indent": "\t"}, {"separators": (",", ":"), "ensure_ascii": False}])
def test_json_is_read_like_yaml(project, clean, options):
    for name in ("grpo", "infra"):
        text = json.dumps(yaml.safe_load(project.read(f"{name}.yaml")), **options)
        project.write(f"{name}.json", text.replace("\\n", "\\r\\n").encode())
    assert project.render("grpo.json", infra="infra.json") == clean


def test_yml_spaces_and_a_parent_of_comments_only(project, clean):
    project.write("my runs/nothing yet.yml", "# later\n")
    project.write("my runs/grpo.yml", "defaults: [../grpo.yaml, nothing yet.yml]")
    assert project.render("my runs/grpo.yml") == clean


def laughs(levels):
    return "l0: &l0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
        f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(levels)
    )


def doubling(template, levels):
    return "s:\n  k0: xxxxxxxx\n" + "".join(
        f"  k{n + 1}: {template.replace('@', f'${{s.k{n}}}')}\n" for n in range(levels)
    )


FAULTS = {
    "tab": (b"a:\n\tb: 1\n", "yaml-syntax", 2, "tab"),
    "Latin-1": ("a: 1\nb: café\n".encode("latin-1"), "file-encoding", 2, "UTF-8"),
    "UTF-16": ("a: 1\n".encode("utf-16"), "file-encoding", 1, "UTF-8"),
    "UTF-16 with no mark": ("a: 1\n".encode("utf-16-le"), "file-encoding", 1, "UTF-8"),
    "no-break space": ("a:\n\u00a0\u00a0b: 1\n".encode(), "yaml-syntax", 2, "no-break"),
    "duplicate key": (b"a: 1\nb: 2\na: 3\n", "duplicate-key", 3, "`a`"),
    "two documents": (b"a: 1\n---\nb: 2\n", "yaml-syntax", 3, "several"),
    "a list": (b"- a\n", "yaml-syntax", 1, "not a map"),
    "merge conflict": (
        b"a:\n<<<<<<< ours\n  b: 1\n=======\n  b: 2\n>>>>>>> theirs\n",
        "yaml-syntax",
        2,
        "merge conflict",
    ),
    "missing parent": (b"\ndefaults: bsae.yaml\n", "file-missing", 2, "base.yaml"),
    "own parent": (b"defaults: bad.yaml\n", "defaults-cycle", 1, "bad.yaml -> bad.yaml"),
    "interpolation cycle": (b"cluster:\n  a: ${.b}\n  b: ${.a}\n", "interpolation", 3, "cycle"),
    "section in itself": (b"cluster:\n  a: ${cluster}\n", "interpolation", 2, "cycle"),
    "alias in itself": (b"a: &a\n  b: *a\n", "yaml-syntax", 2, "alias"),
    "object tag": (b"a: !!python/object/apply:os.getcwd []\n", "yaml-tag", 1, "tag"),
    "deep nesting": (b"a: " + b"[" * 100_000, "input-limit", 1, "64"),
    "alias expansion": (laughs(12).encode(), "input-limit", 6, "500,000"),
    "text expansion": (("cluster: {}\n" + doubling("'@@'", 60)).encode(), "input-limit", 21, "characters"),
    "section expansion": (
        ("cluster: {}\n" + doubling("['@', '@', '@', '@']", 30)).encode(),
        "input-limit",
        12,
        "500,000",
    ),
    "large file": (b"#" * (8 * 1024 * 1024 + 1), "input-limit", 1, "8 MiB"),
    "empty": (b"# nothing\n", "unknown-recipe", 1, "empty"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_message_names_the_cause(project, fault):
    content, rule, line, words = FAULTS[fault]
    project.write("bad.yaml", content)
    (found,) = project.check("bad.yaml", "--infra", "infra.yaml")
    assert (found["rule"], found["line"]) == (rule, line)
    assert words in found["message"] + found["fix"]


def test_a_folder_or_a_pipe_is_not_a_file(project):
    os.mkfifo(project.root / "pipe.yaml")
    for path in ("pipe.yaml", "."):
        assert [rule for rule, _, _ in project.places(path, "--infra", "infra.yaml")] == ["file-missing"]


@pytest.mark.parametrize(
    "runs",
    [
        "../escape: {recipe: grpo.yaml}",
        "/tmp/escape: {recipe: grpo.yaml}",
        "_chart: {recipe: grpo.yaml}",
        "a: {recipe: grpo.yaml, overlays: [../../escape]}",
    ],
)
def test_no_name_can_reach_outside_out(project, runs):
    project.write("tao.yaml", f"runs:\n  {runs}")
    before = project.tree("..")
    assert "invalid-value" in project.run("build", status=1).stderr
    assert project.tree("..") == before


def test_a_huge_matrix_is_refused_before_it_is_expanded(project):
    matrix = {f"key{index}": list(range(100)) for index in range(10)}
    project.write("tao.yaml", {"runs": {"a": {"recipe": "grpo.yaml", "matrix": matrix}}})
    assert project.places() == [("input-limit", "tao.yaml", 4)]
