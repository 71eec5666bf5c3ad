"""Kustomize, Helm 3 and 4 and `render` give the same objects, and the API server takes them."""

import json
import random
from base64 import b64decode
from hashlib import sha256

import pytest
from omegaconf import OmegaConf

from support.formats import built_alike
from support.needs import REPOSITORY
from support.project import environment, only, pod_templates
from support.tools import kustomize_build

PROFILES = sorted(path.stem for path in (REPOSITORY / "profiles").glob("*.yaml"))
OVERLAYS = sorted(path.stem for path in (REPOSITORY / "overlays").glob("*.yaml"))
AWKWARD = [
    *("{{.Id}}", "{{ foo }}", "$(X)", "$$", "$", "y", "N", "on", "~", "null", "1e5", "1e-5", "089", "0o17", "0x1F"),
    *("1_000", "1:30", "1.10", ".5", ".inf", "2027-01-02", "1000000", "123456789012345678901", "1234e56", "a=b", "<<x"),
    *("\t", " ", "  ", "\n", "\n\n", "\r", "\n---\n", "# no", ": ", "- ", "'", '"', "\\n", "`", "%", "@", "&a", "*a"),
    *(
        "<no value>",
        "|",
        ">",
        "!!str",
        "[",
        "{",
        "grüße",
        "学习",
        "🚀",
        "\u00a0",
        "\u2028",
        "\ufeff",
        "\x1b[0m",
        "word",
    ),
]
LABEL_VALUES = ["y", "N", "on", "null", "true", "1e5", "089", "0o17", "0x1F", "1_000", "1.10", "2027-01-02", "9" * 21]
KEYS = ["y", "N", "on", "off", "7a", "a.b", "example.com/1e5", "example.com/null"]
DEPLOYMENT = {
    "name": "judge",
    "spec": {
        "selector": {"matchLabels": {"app": "judge"}},
        "template": {
            "metadata": {"labels": {"app": "judge"}},
            "spec": {"containers": [{"name": "judge", "ports": [{"containerPort": 80}]}]},
        },
    },
}


def write_json(project, name, data):
    project.write(name, json.dumps(data, ensure_ascii=False).replace("\u2028", "\\u2028").encode())


def both(**entry):
    return {name: {"recipe": f"{name}.yaml", "infra": "infra.yaml", **entry} for name in ("grpo", "dino")}


def everything(variants):
    return [made for objects in variants.values() for made in objects]


def test_every_shipped_profile(project, cluster):
    runs = {
        f"{name}-{profile}": entry
        for profile in PROFILES
        for name, entry in both(set=[f"infra.profile={profile}", "infra.fit=true"]).items()
    }
    project.replace("dino.yaml", "nodes: 2", "nodes: 4")
    cluster.assert_accepts(everything(built_alike(project, runs)))


def test_every_shipped_overlay(project, cluster):
    project.replace("infra.yaml", "gb300", "gb200")
    variants = built_alike(project, both(overlays=OVERLAYS))
    assert all(objects != variants[run, None] for (run, overlay), objects in variants.items() if overlay)
    cluster.assert_accepts(everything(variants))


def test_overlays_that_change_the_set_of_objects(project, cluster):
    project.write("profiles/older.yaml", {"defaults": "gb300", "versions": {"kubernetes": "1.33"}})
    project.append("infra.yaml", f"deployments: {json.dumps({'judge': DEPLOYMENT})}\n")
    overlays = {
        "namespace": {"namespace": "elsewhere"},
        "volcano": {"scheduler": {"kind": "volcano"}, "profile": "gke-a4x-max"},
        "kueue": {"scheduler": {"kind": "kueue"}, "restarts": 2, "namespace": "elsewhere"},
        "fewer": {"profile": "local", "scheduler": None, "deployments": None},
        "renamed": {"deployments": {"judge": None, "critic": DEPLOYMENT}},
        "older": {"profile": "older"},
    }
    for name, infra in overlays.items():
        project.write(f"overlays/{name}.yaml", {"infra": infra})
    project.write("overlays/sides.yaml", {"infra": {"kuberay": {"gym": {"daemon": {"entrypoint": "serve"}}}}})
    project.write("overlays/split.yaml", {"recipe": {"cluster": {"num_nodes": 8, "segment_size": 2}}})
    project.write("overlays/bringup.yaml", {"infra": {"launch": {"mode": "bringup"}}})
    runs = both(overlays=[*overlays])
    runs["grpo"]["overlays"] = [*overlays, "sides", "split", "bringup"]
    runs["kept"] = runs["grpo"] | {"raycluster": True, "overlays": ["namespace", "fewer", "older", "sides", "split"]}
    variants = built_alike(project, runs, lint=False, ignore=["shared-object"])
    assert only(variants["dino", "kueue"], "JobSet") and only(variants["dino", "volcano"], "PodGroup")
    cluster.assert_accepts(everything({key: objects for key, objects in variants.items() if key[1] != "older"}))


def awkward_texts(chance):
    """Every piece by itself, then mixtures."""
    return ["", "long " * 400, *AWKWARD, *("".join(chance.choices(AWKWARD, k=chance.randint(2, 5))) for _ in range(40))]


def awkward_infra(chance, texts):
    def keyed(names):
        return dict(zip(names, chance.sample(LABEL_VALUES, len(names)), strict=True))

    return {
        "launch": {"env": {f"V{index}": text for index, text in enumerate(texts)} | keyed(["y", "N", "null"])},
        "labels": keyed(KEYS) | {"empty": ""},
        "annotations": {f"example.com/a{index}": text for index, text in enumerate(texts)} | keyed(KEYS),
        "deadlines": {"run": chance.randint(1, 2) * 10**9},
        "podTemplate": {"spec": {"terminationGracePeriodSeconds": 2**53 - chance.randint(1, 99)}},
    }


def mounted(objects, name):
    (config,) = (made for made in objects if made["kind"] == "ConfigMap")
    return config["data"][name] if name in config["data"] else b64decode(config["binaryData"][name]).decode()


@pytest.mark.parametrize("seed", range(3))
def test_awkward_text_stays_as_it_is(project, cluster, seed):
    chance = random.Random(seed)
    wanted = {}
    for variant in (None, "other"):
        texts = [text.replace("${", "$ {") for text in awkward_texts(chance)]
        chance.shuffle(texts)
        if seed == 0:  # without what makes a file travel as binaryData
            texts = [text for text in texts if not set(text) & set("\r\x1b\u2028\ufeff")]
        body = "".join(texts).replace("${", "$ {").replace("\r", "")
        script = ["", "\t", " "][seed] + f"cat <<'END' \n{body}\nEND\n"
        script += "python run.py --config {config_path}  \n"
        infra = awkward_infra(chance, texts)
        notes = {"texts": texts, "numbers": [2**53 + 1, 10**6, 1e-5, 1.0]}
        wanted[variant] = (infra, notes, script)
        ray = infra | {"launch": infra["launch"] | {"entrypoint": script}}
        if variant:
            write_json(project, "overlays/ray.json", {"infra": ray, "recipe": {"notes": notes}})
            write_json(project, "overlays/spec.json", {"infra": infra, "recipe": {"notes": notes}})
            write_json(project, "overlays/args.json", {"infra": infra, "recipe": {"args": texts}})
            continue
        write_json(project, "ray.json", {"defaults": "infra.yaml"} | ray)
        write_json(project, "tao.json", {"defaults": "infra.yaml"} | infra)
        for name in ("grpo", "dino"):
            write_json(project, f"{name}.json", {"defaults": f"{name}.yaml", "notes": notes})
        write_json(project, "args.json", args_bundle(project, texts, body))
        helper = body
    runs = {
        "ray": {"recipe": "grpo.json", "infra": "ray.json", "overlays": ["ray"]},
        "kept": {"recipe": "grpo.json", "infra": "ray.json", "overlays": ["ray"], "raycluster": True},
        "spec": {"recipe": "dino.json", "infra": "tao.json", "overlays": ["spec"]},
        "args": {"recipe": "args.json", "infra": "tao.json", "overlays": ["args"]},
    }
    variants = built_alike(project, runs, lint=seed == 0)
    for (run, overlay), objects in variants.items():
        infra, notes, script = wanted[overlay and "other"]
        made = next(made for made in objects if pod_templates(made))
        assert infra["annotations"].items() <= made["metadata"]["annotations"].items()
        assert infra["labels"].items() <= pod_templates(made)[-1]["metadata"]["labels"].items()
        if run != "kept":
            doubled = {name: text.replace("$", "$$") for name, text in infra["launch"]["env"].items()}
            found = environment(pod_templates(made)[-1])
            assert {name: found[name] for name in doubled} == doubled
        if run == "ray":
            assert mounted(objects, "entrypoint.sh") == script.replace("{config_path}", "/etc/tao-run/recipe.yaml")
        if run == "args":
            words = pod_templates(made)[0]["spec"]["containers"][0]["args"]
            assert words[-len(notes["texts"]) :] == [text.replace("$", "$$") for text in notes["texts"]]
            assert helper in [mounted(objects, name) for name in file_names(objects)]
        else:
            text = mounted(objects, "spec.yaml" if run == "spec" else "recipe.yaml")
            assert repr(OmegaConf.to_container(OmegaConf.create(text).notes)) == repr(notes)
    cluster.assert_accepts(everything(variants))


def file_names(objects):
    config = only(objects, "ConfigMap")
    return [*config.get("data", ()), *config.get("binaryData", ())]


def args_bundle(project, texts, helper):
    project.write("helper.txt", helper.encode())
    files = [{"source": "helper.txt", "destination": "helper.txt", "sha256": sha256(helper.encode()).hexdigest()}]
    return {
        "network_arch": "tool",
        "action": "train",
        "image": "example.com/tool:1",
        "mode": "args",
        "command": "tool",
        "args": texts,
        "declared_inputs": [],
        "declared_outputs": [{"spec_key": "results_dir", "type": "folder"}],
        "compute_shape": {"gpus": 1, "nodes": 1},
        "execution": {"supporting_files": files},
    }


@pytest.mark.parametrize("selectors", [False, True])
def test_a_users_own_overlay_reaches_every_pod(project, cluster, selectors):
    runs = both(overlays=["resilient"])
    runs["kept"] = runs["grpo"] | {"raycluster": True, "overlays": []}
    project.write("tao.yaml", {"runs": runs})
    project.build()
    folders = ["grpo/base", "grpo/overlays/resilient", "dino/overlays/resilient", "kept/base"]
    labels = {"pairs": {"team": "vision"}, "includeTemplates": True, "includeSelectors": selectors}
    resources = [f"../out/{folder}" for folder in folders]
    project.write(
        "mine/kustomization.yaml", {"resources": resources, "labels": [labels], "commonAnnotations": {"cost": "7"}}
    )
    objects = kustomize_build(project.root / "mine")
    pods = [template["metadata"] for made in objects for template in pod_templates(made)]
    assert [(pod["labels"].get("team"), pod["annotations"].get("cost")) for pod in pods] == [("vision", "7")] * 7
    (submission,) = (made for made in objects if "clusterSelector" in made.get("spec", {}))
    assert "rayClusterSpec" not in submission["spec"]
    cluster.assert_accepts(objects)


def test_an_overlay_is_small(project):
    project.write("tao.yaml", {"runs": both(overlays=["smoke"])})
    project.build()
    patch = project.read("out/dino/overlays/smoke/job.patch.yaml")
    assert "activeDeadlineSeconds" in patch and "/image" not in patch


@pytest.mark.parametrize("field", ["labels", "annotations"])
@pytest.mark.parametrize("key", ["null", "true", "1e5", "089", "0x1F", "1.10", "2027-01-02"])
def test_a_key_that_kustomize_cannot_carry_is_an_error(project, field, key):
    project.append("infra.yaml", f'{field}: {{"{key}": x}}\n')
    assert project.places("dino.yaml", "--infra", "infra.yaml") == [("invalid-value", "infra.yaml", 6)]
