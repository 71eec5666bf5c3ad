"""The loader against real OmegaConf and Hydra, put together as NeMo-RL does."""

import json
import operator
import random

import pytest
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

REFUSED = "refused"
PARENT = """\
a: {n: 4, s: text, none: null, l: [1, 2, {x: 3}], m: {x: 1, y: 2}, todo: '???', ref: '${a.n}', to_none: '${a.none}'}
b: {k: n, copy: '${a.m}'}
"""


@pytest.fixture(autouse=True)
def resolvers():
    for name, function in (("add", operator.add), ("mul", operator.mul), ("div", operator.truediv), ("max", max)):
        OmegaConf.register_new_resolver(name, function, replace=True)


def by_omegaconf(texts, overrides=()):
    try:
        config = OmegaConf.merge(*map(OmegaConf.create, texts))
        OmegaConf.set_struct(config, True)
        ConfigLoaderImpl._apply_overrides_to_config(OverridesParser.create().parse_overrides(list(overrides)), config)
        return json.dumps(OmegaConf.to_container(config, resolve=True), sort_keys=True)
    except (OmegaConfBaseException, HydraException, TypeError, ValueError):
        return REFUSED


def by_us(project, texts, overrides=()):
    for index, text in enumerate(texts):
        project.write(f"{index}.yaml", (f"defaults: {index - 1}.yaml\n" if index else "") + text)
    result = project.run("resolve", f"{len(texts) - 1}.yaml", *overrides, "--json")
    return json.dumps(json.loads(result.stdout), sort_keys=True) if result.exit_code == 0 else REFUSED


SCALARS = [
    "1e-5",
    "1e5",
    "1.e5",
    ".5e3",
    ".5e+3",
    "-1E+3",
    "1_000",
    "1_0e1_0",
    "010",
    "089",
    "0x1F",
    "0o17",
    "0b11",
    "1:30",
    "1:30.5",
    "yes",
    "On",
    "n",
    "~",
    "Null",
    ".inf",
    "2027-01-02",
    "1.10",
    "+1",
    "'1'",
    "!!str 1",
    "!!float 1",
]
INTERPOLATIONS = [
    "${a.n}",
    "x${a.n}y",
    "${..a.s}",
    "${.other}",
    "${a.l[2].x}",
    "${a.l.1}",
    "${a.${b.k}}",
    "${a.m}",
    "${b.copy.x}",
    "in ${a.none}",
    "${a.to_none}",
    "${div:4,2}",
    "${mul:${a.n},${add:1,2.5}}",
    "${max:1,${a.ref}}",
    "${add:a,b}",
    r"\${X:-a}",
    r"\\${a.n}",
    "$X $(date) $$",
    "${ a.n }",
    "${add:'${a.s}',\"!\"}",
    "${X:-a}",
    "${nope}",
    "${a.l.9}",
    "${a.n.x}",
    "${a",
    "${}",
    "${div:1,0}",
    "${add:1}",
    "${.v}",
    "${...a}",
    "${a.todo}",
]
CHILDREN = [
    "a: {m: {y: 5, z: 6}}",
    "a: {l: [9]}",
    "a: {m: null}",
    "a: {n: '???'}",
    "a: {todo: 1}",
    "a: {none: {x: 1}}",
    "a: {m: 1}",
    "a: {l: {x: 1}}",
    "a: {m: [1]}",
    "b: {copy: {z: 9}}",
    "a: {m: {_override_: true, z: 1}}",
    "a: {_override_: false}",
    "c: &c {x: 1, y: 2}\nd: {<<: *c, y: 3}",
    "c: &c {x: 1}\nd: &d {x: 2, y: 2}\ne: {<<: [*c, *d]}",
    "a: {m: {}}",
]
OVERRIDES = [
    "a.n=5",
    "a.none=5",
    "a.new=5",
    "+a.n=5",
    "+a.none=5",
    "+a.new.deep=5",
    "++a.n=5",
    "++c.d=5",
    "+a.m={z:1}",
    "+a.l=[7]",
    "~a.s",
    "~a.none",
    "~a.new",
    "~a.s=text",
    "~a.s=other",
    "~a.todo",
    "+a.todo=1",
    "+a.to_none=1",
    "+a.ref=1",
    "a.m={x:5}",
    "a.m={z:5}",
    "a.l.0=9",
    "a.l.2.x=9",
    "a.l.7=9",
    "a.s=",
    "a.s=a,b",
    "a.s=a=b",
    "a.s=(a)",
    "a.s='a,b'",
    "a.s=${a.n}",
    "a.s=[a,b]",
    "a.s=a b",
    "a.none.x=1",
    "+a.none.x=1",
    "a.m=3",
    "a.n=???",
    "a.s",
    "a.s=choice(1,2)",
    "a.s=int(1.5)",
    "a.none={x:1}",
    "a.s={x:1}",
]


@pytest.mark.parametrize("text", SCALARS)
def test_a_scalar_has_the_same_type(project, text):
    texts = [f"v: {text}"]
    assert by_us(project, texts) == by_omegaconf(texts)


@pytest.mark.parametrize("text", INTERPOLATIONS)
def test_an_interpolation_has_the_same_value(project, text):
    texts = [PARENT + f"c: {{other: 7, v: {json.dumps(text)}}}"]
    assert by_us(project, texts) == by_omegaconf(texts)


@pytest.mark.parametrize("child", CHILDREN)
def test_a_child_merges_the_same(project, child):
    assert by_us(project, [PARENT, child]) == by_omegaconf([PARENT, child])


@pytest.mark.parametrize("override", OVERRIDES)
def test_an_override_does_the_same(project, override):
    assert by_us(project, [PARENT], [override]) == by_omegaconf([PARENT], [override])


def test_one_word_values_are_typed_as_hydra_types_them(project):
    """These take a shortcut past Hydra's parser."""
    pieces = [*"019.-_/:eEx", "00", "inf", "nan", "null", "NULL", "true", "False", "None", "yes", "1e-5", "1_000"]
    generator = random.Random(7)
    words = {"".join(generator.choices(pieces, k=generator.randint(1, 3))) for _ in range(600)}
    overrides = [f"+c.k{index}={word}" for index, word in enumerate(sorted(words))]
    assert by_us(project, [PARENT], overrides) == by_omegaconf([PARENT], overrides) != REFUSED


def test_remembered_interpolations_follow_their_inputs(project):
    text = "a: {k: x, x: 1, y: 1.0, z: true}\nb: {v: '${a.${a.k}}', w: 'is ${b.v}'}"
    for key in "xyzx":
        assert by_us(project, [text], [f"a.k={key}"]) == by_omegaconf([text], [f"a.k={key}"])
