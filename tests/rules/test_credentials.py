"""Credentials are found wherever they are written, and never shown. Every value here is made up."""

import json

import pytest

from support.needs import REPOSITORY
from support.project import DINO, GRPO, INFRA

SECRET = "m4deUpValue0123456789"
SHAPED = "hf_" + "madeUp" * 6
RUN = "python run.py --config {config_path}"
BUNDLE = json.loads((REPOSITORY / "examples/tao/evaluate.bundle.json").read_text())
ARGS = {key: value for key, value in BUNDLE.items() if key not in ("spec", "config_format")} | {
    "mode": "args",
    "command": "dino evaluate",
    "declared_inputs": [],
}


def script(line):
    return "infra.yaml", f"{INFRA}launch:\n  entrypoint: |\n    set -eu\n    {line}\n    {RUN}\n"


def write(project, file, text):
    project.write(file, text)
    return ("grpo.yaml" if file == "infra.yaml" else file), "--infra", "infra.yaml"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("infra.yaml", f"{INFRA}launch:\n  env:\n    AWS_SECRET_ACCESS_KEY: {SECRET}\n"),
        ("infra.yaml", f"{INFRA}networking: {{extra_env: {{HUB: {SHAPED}}}}}\n"),
        ("infra.yaml", f"{INFRA}launch: {{env: {{PIP_INDEX_URL: 'https://me:{SECRET}@example.com/simple'}}}}\n"),
        (
            "infra.yaml",
            f"{INFRA}podTemplate:\n spec:\n  containers:\n  - env:\n    - name: NGC_KEY\n      value: {SECRET}\n",
        ),
        ("infra.yaml", f"{INFRA}launch: {{env: {{DASHBOARD_TOKEN: {SECRET}}}}}\n"),
        ("infra.yaml", f"{INFRA}launch: {{env: {{DB_PASS: {SECRET}}}}}\n"),
        script(f"export HF_TOKEN={SECRET}"),
        script(f'WANDB_API_KEY="{SECRET}" python prepare.py'),
        script(f"hf auth login --token {SECRET}"),
        script(f"wandb login {SECRET}"),
        script(f"curl -H 'Authorization: Bearer {SECRET}' https://example.com"),
        ("infra.yaml", f"{INFRA}launch:\n  entrypoint: {RUN} +judge.api_key={SECRET}\n"),
        ("grpo.yaml", f"{GRPO}env:\n  judge: {{apiKey: {SECRET}}}\n"),
        ("grpo.yaml", f"{GRPO}env:\n  hub: ${{oc.env:HUB,{SHAPED}}}\n"),
        ("dino.yaml", f"{DINO}encryption_key: {SECRET}\n"),
        ("bundle.json", json.dumps(ARGS | {"args": ["--password", SECRET]}, indent=1)),
        ("bundle.json", json.dumps(ARGS | {"args": [], "execution": {"environment": {"HF_TOKEN": SECRET}}}, indent=1)),
    ],
    ids=range(17),
)
def test_a_credential_is_one_error_at_its_line_and_is_never_shown(project, file, text):
    arguments = write(project, file, text)
    (line,) = (number for number, line in enumerate(text.splitlines(), 1) if SECRET in line or SHAPED in line)
    assert project.places(*arguments) == [("inline-credential", file, line)]
    for command in (["render"], ["check"], *(["check", "--report", kind] for kind in ("json", "github", "sarif"))):
        shown = project.run(*command, *arguments, status=1).output
        assert "secretEnv" in shown and SECRET not in shown and SHAPED not in shown


def test_a_credential_in_an_argument_is_not_shown(project):
    shown = project.run("check", "grpo.yaml", f"+judge.api_key={SECRET}", "--infra", "infra.yaml", status=1).output
    assert "${oc.env:API_KEY}" in shown and SECRET not in shown


@pytest.mark.parametrize(
    "launch", [f"env: {{wandb_key: {SECRET}, a-b: c}}", f"secretEnv: {{HF_TOKEN: {{name: hub, value: {SECRET}}}}}"]
)
def test_another_fault_on_its_line_does_not_show_a_credential(project, launch):
    arguments = write(project, "infra.yaml", f"{INFRA}launch:\n  {launch}\n")
    assert SECRET not in project.run("check", *arguments, status=1).output


def test_a_credential_that_is_reached_by_interpolation_is_found(project):
    arguments = write(project, "grpo.yaml", f"{GRPO}mine: {SECRET}\njudge:\n  api_key: ${{mine}}\n")
    assert [found["rule"] for found in project.check(*arguments)] == ["inline-credential"]
    assert SECRET not in project.run("check", *arguments).output


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("grpo.yaml", GRPO + "judge: {api_key: '${oc.env:KEY}', policy_api_key: dummy, other_api_key: dummy_key}\n"),
        ("grpo.yaml", GRPO + "data: {output_key: solution, pad_token: endoftext, eos_token: '</s>', token: word}\n"),
        (
            "grpo.yaml",
            GRPO + "judge: {api_key: EMPTY, hf_token: null, max_token: 4096, api_key_name: OPENAI_API_KEY}\n",
        ),
        ("grpo.yaml", GRPO + "prompt: 'Find the password of this task-solving puzzle, one token at a time.'\n"),
        ("dino.yaml", DINO + "encryption_key: tlt_encode\nmodel: {encryption_key: nvidia_tao}\n"),
        (
            "infra.yaml",
            INFRA + "launch: {secretEnv: {HF_TOKEN: {name: hub, key: token}}, env: {HF_TOKEN_PATH: /run/t}}\n",
        ),
        script('export HF_TOKEN="$(cat /run/token)" WANDB_API_KEY=$KEY NGC_KEY=\\${NGC_KEY:-}'),
        script("python -c \"login(token=token, api_key=os.environ['KEY'])\" --token-file /run/token"),
        ("grpo.yaml", GRPO + "data: {s3_key: sets/train.jsonl, wandb_key: reward, eos_token: special_token_12}\n"),
        (
            "infra.yaml",
            INFRA + "annotations: {example.com/inject-hf-token: secret/data/hf, tls-secret: s3credentials}\n",
        ),
        ("infra.yaml", INFRA + "launch: {env: {SSH_PRIVATE_KEY: id_ed25519, OPENAI_API_KEY: sk-no-key-required}}\n"),
        script('echo "WANDB_API_KEY=missing; pass --api-key VALUE"'),
        script('git clone "https://me:$GIT_TOKEN@example.com/code"'),
    ],
    ids=range(13),
)
def test_references_placeholders_and_ordinary_keys_are_not_credentials(project, file, text):
    assert project.check(*write(project, file, text)) == []
