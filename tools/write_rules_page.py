"""Writes docs/rules.md from the rules' own pages. Run it after changing a rule."""

from pathlib import Path

from tao_compile.rules.pages import chapters

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rules.md"
INTRODUCTION = """\
# Rules

<!-- Written by tools/write_rules_page.py from the rules' docstrings. Edit those. -->

Every diagnostic names its rule. `tao-compile explain RULE` prints the rule's page, and `tao-compile explain` lists
them. An error stops a build. A warning does so only with `--strict`.

## Switching a rule off

| For | Write |
|---|---|
| One command | `--ignore RULE`, repeatable |
| One run | `ignore: [RULE]` in its entry in `tao.yaml` |
| A project | `ignore: [RULE]` at the top of `tao.yaml` |

An error that leaves nothing to compile, such as `yaml-syntax`, cannot be switched off.

## What the rules can know

NeMo-RL's rules follow its commit `7ea279a`, and TAO's follow tao-pytorch 7.0.1. Switch off any that your image no
longer has. They read the recipe as the pod will see it, with the entrypoint's overrides applied. A value from a shell
variable or `${oc.env:...}` is unknown, and rules that need it are skipped. If the entrypoint passes arguments that
only the shell knows, such as `$EXTRA_ARGS`, NeMo-RL's recipe errors become warnings.

Whatever needs the model or the data is not checked: attention heads, layers and experts against the layout, GPU memory,
label counts and dataset sizes.

Counts that a fix names for a NeMo-RL recipe have been tried against the other rules on node splits, layouts and
batches.

## Reports

Diagnostics go to stderr, in colour on a terminal. `check --report FORMAT` writes them to stdout instead.

| Format | Holds |
|---|---|
| `json` | A list of `{rule, severity, message, fix, file, line, column, run, runs, related}` |
| `github` | One workflow command each, which GitHub Actions shows on the pull request's line |
| `sarif` | SARIF 2.1.0, for code scanning |

A fault that several runs share is reported once, with the first run's figures and the names of all. In every format,
stars replace values that look like credentials by their key or their form.

## Where a value comes from

`tao-compile explain RUN KEY` prints a value as the pod will see it, then each layer that set it, lowest first.
`KEY` is a key of the recipe, or starts with `infra.`. `RUN` may also be a recipe file, with `--infra`.

```console
$ tao-compile explain qwen3-grpo grpo.max_num_steps
grpo.max_num_steps = 200
  examples/nemo-rl/base.yaml:6:18  1000
  tao.yaml:9:11                    200
```
"""


def text() -> str:
    parts = [INTRODUCTION.rstrip()]
    for title, pages in chapters().items():
        parts.append(f"## {title}")
        parts += (f"### {name}\n\n{page}" for name, page in pages.items())
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
