import json
from base64 import b64decode, b64encode

from applier.helpers import name_of

VALUES = {
    "NGC_KEY": "ngc-value-3f9a1c",
    "WANDB_API_KEY": "wandb-value-77d0e2",
    "HF_TOKEN": "hf-value-b41c88",
    "ACCESS_KEY": "access-value-09aa31",
    "SECRET_KEY": "secret-value-6c2f5d",
}
PIPED, KEY_FILE, PASTED = "piped-value-e81b07", "key-file-value-4d7733", "pasted-value-a0c912"


def stored(apply, name):
    return {key: b64decode(value).decode() for key, value in apply.get("secret", name)["data"].items()}


def test_no_value_is_in_any_command_line_record_or_output(apply):
    apply.on_fake_nodes(
        [apply.fake_node()],
        imagePullSecrets=["nvcr-secret"],
        launch={
            "secretEnv": {"WANDB_API_KEY": {"name": "wandb", "key": "api-key"}, "HF_TOKEN": {"name": "grpo-creds"}}
        },
    )
    run_id = name_of(apply.render("grpo.yaml")[-1])
    apply.project.write("id_test", KEY_FILE)
    results = []

    def run(*words, **options):
        results.append(apply(*words, **options, **VALUES))

    assert "WANDB_API_KEY" in apply("secret", "run", "run.yaml", status=1, WANDB_API_KEY="").stderr
    run("secret", "run", "run.yaml")
    run("secret", "run", "run.yaml", "-n", "other", status=1)
    run("secret", "pull")
    run("secret", "env", "s3", "AWS_ACCESS_KEY_ID")
    run("secret", "env", "s3", "AWS_SECRET_ACCESS_KEY", "--stdin", stdin=f"EXTRA={PIPED}\n")
    run("secret", "pull", "s3", status=1)  # the server refuses to change its type
    run("secret", "env", "s3", f"EXTRA={PASTED}", status=2)
    run("secret", "env", "s3", "--stdin", stdin=PIPED, status=1)
    run("dev", "setup-secrets", "HF_TOKEN", "--ssh-key", "id_test")
    run("submit", "run.yaml")
    apply.set_status("rayjob", run_id, jobDeploymentStatus="Failed", message=f"login with {VALUES['HF_TOKEN']} failed")
    run("status", "grpo")
    run("status", "grpo", "--json")
    run("list")

    assert stored(apply, "wandb") == {"api-key": VALUES["WANDB_API_KEY"]}
    assert stored(apply, "s3") == {
        "AWS_ACCESS_KEY_ID": VALUES["ACCESS_KEY"],
        "AWS_SECRET_ACCESS_KEY": VALUES["SECRET_KEY"],
        "EXTRA": PIPED,
    }
    assert (
        json.loads(stored(apply, "nvcr-secret")[".dockerconfigjson"])["auths"]["nvcr.io"]["password"]
        == VALUES["NGC_KEY"]
    )
    assert stored(apply, "first-user-secrets")["SSH_KEY_CONTENT"] == KEY_FILE
    run("cancel", "grpo", "--yes")
    assert apply.names() == {f"Secret/{name}" for name in ("wandb", "s3", "nvcr-secret", "first-user-secrets")}

    assert "login with ***" in apply.records()[0]["transitions"][-1]["message"]
    files = [path.read_text() for path in (apply.calls, *apply.state.rglob("*")) if path.is_file()]
    seen = "".join([*files, *(result.stdout + result.stderr for result in results)])
    for value in (*VALUES.values(), PIPED, KEY_FILE, PASTED):
        assert value not in seen and b64encode(value.encode()).decode() not in seen
