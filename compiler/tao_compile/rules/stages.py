"""The pages of diagnostics that a stage gives as it works, where no rule function could."""

from tao_compile import limits

FILE_RULES = {
    "defaults-cycle": """Files inherit from each other in a circle through `defaults:`.

        The message lists the circle. NeMo-RL's own loader would recurse until it crashed.""",
    "duplicate-key": """A key appears twice in one map, so one of the values would be lost.

        Both places are shown. Replacing a key that a `<<:` merge brought in is allowed.""",
    "file-encoding": """Input files are UTF-8, with or without a byte-order mark, and hold no control characters.

        Line ends may be LF or CRLF.""",
    "file-missing": """A file cannot be read, or is not a regular file.

        A path inside a file is relative to that file. One in an argument is relative to the current folder.""",
    "infra-twice": "Infra comes from the recipe's `infra:` section or from a file, never both.",
    "input-limit": f"""Input is past a limit on size, nesting, expansion or matrix points.

        The limits are {limits.FILE_BYTES >> 20} MiB for a file, {limits.NESTING} levels of nesting, \
{limits.PARENTS} files in a `defaults:` chain, {limits.MATRIX_POINTS:,} points in a
        matrix, and {limits.VALUES:,} values once aliases and interpolations are expanded.""",
    "interpolation": """A `${...}` is malformed, names no key or resolver, or refers to itself.

        The resolvers are NeMo-RL's `add`, `mul`, `div` and `max`, and `${user:}`. In a recipe, `${oc.env:NAME}` is left
        for the pod. An infra file cannot use it, since output depends on files alone.""",
    "invalid-value": """A value has the wrong type or form, or is out of range.

        YAML reads `yes`, `on` and `1.10` as other things than text; put them in quotes.""",
    "merge-conflict": """A map cannot be merged over a list, nor a list over a map.

        `_override_: true` in a top-level section replaces the inherited section whole.""",
    "missing-key": "A required key is absent. The place shown is the section that should hold it.",
    "missing-value": "A value that the compiler needs is still `???`. Set it in a child file, or with an override.",
    "override-key": """An override sets or deletes a key that is not there, or adds one that is.

        As in NeMo-RL, `a.b=v` needs the key, `+a.b=v` needs it absent or null, `++a.b=v` always works, and `~a.b` needs
        a value that is not null. The overrides in `launch.entrypoint` are replayed in the same way.""",
    "override-syntax": """An override does not follow Hydra's grammar.

        A value that holds `,`, `=` or parentheses needs quotes that reach Hydra: `"key='a,b'"`. For a sweep, use
        `matrix` in tao.yaml.""",
    "unescaped-variable": """`${NAME}` is an interpolation in recipe and infra files. For the shell, write `\\${NAME}`.

        `$NAME` and `$(command)` pass through as they are.""",
    "unknown-key": """A key is not in the schema. It is most often misspelt, or indented wrongly.

        Pod specs are checked too, against the profile's Kubernetes version: the API server would drop the key silently.
        In an infra file, top-level keys that start with `_` are free, for YAML anchors.""",
    "unknown-name": "There is no profile, overlay, run, rule or skill action of this name. The fix names the nearest.",
    "user-missing": "`${user:}` and the dev pod need a user, from `--user` or tao.yaml. The login name is never read.",
    "yaml-syntax": """A file is not one YAML or JSON map.

        The message names the cause where it can: a tab in the indentation, several documents, or a merge conflict.""",
    "yaml-tag": "YAML tags other than the plain types are refused: input never builds objects.",
}
PLANNING_RULES = {
    "action-request": """An action request, or its staging map, breaks TAO's contract for mounts, outputs or variables.

        A request runs on one node. Each mount's source needs one row in the staging map, targets are unique, each fresh
        output lies within the source of a writable mount, and no variable is both set and forwarded.""",
    "entrypoint-ignores-recipe": """The entrypoint is not given the mounted recipe, so it may run something else.

        Pass `--config {config_path}`, or read `$TAO_CONFIG_PATH`. This is a warning.""",
    "entrypoint-needed": """None of NeMo-RL's training scripts follows from the recipe, and there is no entrypoint.

        A script follows from a `grpo`, `ppo`, `distillation`, `dpo`, `sft` or `rm` section. For any other config, such
        as an evaluation, set `launch.entrypoint`.""",
    "entrypoint-other-config": """The entrypoint's `--config` names a file that is not the run's recipe.

        What was reviewed and checked would not be what runs. `{config_path}`, `nrl_k8s_run.yaml` and any path that ends
        as the recipe's does are all pointed at the mounted recipe. Once one command has that, another program may have
        a `--config` of its own.""",
    "fit-memory": """`fit` keeps the GPU total, but other GPUs have other memory, and that needs the model to check.

        This is a warning. Ignore it for a run once a short trial has shown that the model fits.""",
    "gpus-idle-during-fetch": """In storage tier C, pods hold their GPUs while they fetch their inputs.

        This is a warning. With a `workspace`, tier B fetches them in a Job that has no GPUs.""",
    "input-scheme": """Only `s3://` inputs are fetched. Others must be on a volume.

        `lustre:///` and plain paths are taken as paths in the container. An optional input with any other scheme is
        left out, with a warning.""",
    "no-fit": """`fit` found no shape on the profile's nodes that gives each part of the run the same GPUs.

        Training, generation, each teacher, the reward model and a segment must each come to whole nodes.""",
    "segment-split": "`segmentSize` must divide the replicas of each larger worker group of an inline spec.",
    "shape-unknown": """Pods cannot be generated from node or GPU counts that only the pod knows.

        Write the counts in the recipe, or size the pods with `kuberay.<role>.nodes` and
        `resources.<role>.worker.gpu`.""",
    "storage-tier": """The chosen storage tier cannot do what the run needs.

        Tier A moves nothing to or from S3, and tier B needs a volume. Left unset, the tier follows from the run.""",
    "supporting-file": "A supporting file does not match its digest, or its path leaves its folder or is taken.",
    "unknown-recipe": "The recipe has neither NeMo-RL's `cluster:` section, nor a `tao:` block, and is no spec-bundle.",
    "unsafe-text": """Kustomize fails on some control characters, or changes them silently.

        U+0000, U+007F to U+009F, U+FFFE and U+FFFF cannot be in a manifest's fields. Files that hold them
        travel as `binaryData`.""",
}
STAGE_RULES = FILE_RULES | PLANNING_RULES
