import contextlib
import json
import re
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from cogarch import CogarchError
from cogarch.framework.scenario.document import shipped
from cogarch.framework.scenario.loader import Recipe
from cogarch.framework.scenario.nodes import from_text
from cogarch.framework.scenario.schema import schema

ACTORS = """
from pathlib import Path
from cogarch import Actor, Output, on

class Doubler(Actor):
    doubled = Output(int)

    def __init__(self, factor: float = 2, label: str = "", loud: bool = False, file: Path | None = None,
                 tags: list[str] = []):
        self.settings = factor, label, loud, file, tags

    @on("number")
    def double(self, value: int): ...

class Speller(Actor, single=True):
    @on("word")
    def spell(self, word: str): ...

class PatientSpeller(Speller, optional=("word",)): ...

class Reader(Actor, optional=("words/*",)):
    @on("words/long")
    def read(self, word: str): ...
"""
DOUBLER = "external: [number]\nactors:\n  doubler:\n    use: mine.py:Doubler\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sce nario")
    (folder / "mine.py").write_text(ACTORS)
    return folder


def load(folder, text, **more):
    (folder / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Recipe(folder / "s.yaml", **more).graph()


def test_nothing_need_write_a_key_that_an_actor_does_without(folder):
    assert "s" in load(folder, "actors: {s: {use: 'mine.py:PatientSpeller'}}").parts
    with pytest.raises(CogarchError, match="reads 'word', which nothing writes"):
        load(folder, "actors: {s: {use: 'mine.py:Speller'}}")


def test_an_actor_does_without_its_optional_keys_under_a_prefix_too(folder):
    assert "left/dialogue" in load(folder, "include: [{use: office_assistant, under: left}]").parts
    (folder / "reader.yaml").write_text("actors: {r: {use: 'mine.py:Reader'}}")
    assert "left/r" in load(folder, "include: [{use: reader.yaml, under: left}]").parts


def settings(graph, name="doubler"):
    return graph.parts[name].build().settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            DOUBLER + "    with:\n      factr: 3",
            r"s.yaml:6: doubler has no setting 'factr'; did you mean 'factor'",
        ),
        (DOUBLER + "    with:\n      factor: lots", r"s.yaml:6: doubler.factor must be a number, not 'lots'"),
        (DOUBLER + "    replica: 2", r"s.yaml:5: .* did you mean 'replicas'"),
        (DOUBLER + "    replicas: 0", r"s.yaml:\d: .*replicas: Expected `int` >= 1"),
        (DOUBLER + "    keys: {numbr: x}", r"s.yaml:5: doubler has no port 'numbr'; did you mean 'number'"),
        (DOUBLER + "    keys: {number: numbers}", r"s.yaml:3: .* nothing writes; did you mean 'number'"),
        (DOUBLER + "    use: arbiter", r"s.yaml:5: 'use' repeats .*s.yaml:4"),
        (DOUBLER + '    with: {factor: "${n}"}', r"s.yaml:5: there is no argument 'n'"),
        (
            DOUBLER + "  s: {use: 'mine.py:Speller', keys: {word: doubled}}",
            r"s.yaml:5: s.word reads str .* gives int",
        ),
        (DOUBLER + "  s: {use: 'mine.py:Speller', replicas: 2}", r"s.yaml:5: s is a single thing"),
        ("actors:\n  a:\n    use: arbitr", r"s.yaml:3: there is no actor 'arbitr'; did you mean 'arbiter'"),
        ("actors:\n  a:\n    use: mine.py:Dubler", r"s.yaml:3: .* did you mean 'Doubler'"),
        (
            "actors:\n  a: {use: scheduler, with: {phases: [{do: evaluate}]}}",
            r"s.yaml:2: .* nothing handles. The actor 'schedule_runner' would",
        ),
        ("actor: {}", r"s.yaml:1: .* did you mean 'actors'"),
        ("actors:\n\ta: {}", r"s.yaml:2: .*spaces, not tabs"),
        ("include: [s.yaml]", r"s.yaml:1: these files include each other"),
        ("", "list some actors"),
        ("a: " + "[" * 5000, "depth|levels"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)),
            "past the limit",
        ),
        ("actors: &a {x: *a}", "past the limit"),
        ("#" * 2**19, "256 KiB at most"),
        ("# café\n".encode("cp1252"), "not YAML in UTF-8"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_fault_is_found_with_its_place_and_a_suggestion(folder, text, message):
    with pytest.raises(CogarchError, match=message):
        load(folder, text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_their_setting_wants(folder, encoding):
    text = (
        DOUBLER + "    with: {factor: 1e-3, label: no, loud: yes, file: a b.txt, tags: [007, 1.50, true, é]}"
    )
    graph = load(folder, text.replace("\n", "\r\n").encode(encoding))
    assert settings(graph) == (0.001, "no", True, folder / "a b.txt", ["007", "1.50", "true", "é"])


def test_set_beats_arguments_which_beat_general_settings(folder):
    text = (
        "arguments: {factor: 3, name: a}\nsettings: {'mine.py:Doubler': {factor: 9, loud: true}}\n"
        + DOUBLER
        + '    with: {factor: "${factor}", label: "${name}-$${x}"}'
    )
    assert settings(load(folder, text))[:3] == (3, "a-${x}", True)
    assert settings(load(folder, text, arguments={"factor": 4}))[0] == 4
    changes = {"doubler.factor": 5, "doubler.file": from_text("x.txt", "--set")}
    assert settings(load(folder, text, arguments={"factor": 4}, changes=changes))[::3] == (
        5,
        Path.cwd() / "x.txt",
    )


def test_an_include_under_a_prefix_has_keys_and_arguments_of_its_own(folder):
    (folder / "part").mkdir(exist_ok=True)
    part = (
        DOUBLER.replace("mine", "../mine")
        + '    with: {factor: "${n}", file: x}\narguments: {n: 1}\nshared: [number]'
    )
    (folder / "part" / "p.yaml").write_text(part)
    graph = load(
        folder,
        "include:\n- {use: part/p.yaml, under: a}\n"
        "- {use: part/p.yaml, under: b, with: {n: 7}, keys: {doubled: out}}",
    )
    assert [part.plan.keys for part in graph.parts.values()] == [
        {"number": "number", "doubled": "a/doubled"},
        {"number": "number", "doubled": "out"},
    ]
    assert settings(graph, "b/doubler")[::3] == (7, folder / "part" / "x")


WORDS = st.sampled_from(
    [
        "actors",
        "use",
        "with",
        "keys",
        "include",
        "arguments",
        "external",
        "under",
        "replicas",
        "settings",
        "a",
        "factor",
        "mine.py:Doubler",
        "arbiter",
        "default",
        "${a}",
        "*",
        "~x",
        "",
    ]
)
TREES = st.recursive(
    WORDS | st.none() | st.integers(-1, 3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(
    TREES
    | st.fixed_dictionaries(
        {
            "actors": st.fixed_dictionaries(
                {
                    "a": st.fixed_dictionaries(
                        {"use": st.just("mine.py:Doubler")}, optional={"with": TREES, "keys": TREES}
                    )
                }
            )
        }
    )
    | st.text()
)
def test_any_file_loads_or_is_refused_clearly(folder, tree):
    with contextlib.suppress(CogarchError):
        assert load(folder, tree if isinstance(tree, str) else json.dumps(tree)).parts


def test_what_can_only_be_included_is_suggested_only_there():
    for typo in ("papre", "defualt", "zzz"):
        with pytest.raises(CogarchError, match="no shipped scenario") as caught:
            Recipe(typo).graph()
        assert not re.search(r"\b(default|paper)\b", str(caught.value))
    with pytest.raises(CogarchError, match="did you mean 'paper'"):
        Recipe({"include": ["papre"]}).graph()
    with pytest.raises(CogarchError, match="`include` these settings"):
        Recipe("paper").graph()


@pytest.mark.parametrize("name", shipped("cogarch_scenarios"))
def test_shipped_scenarios_check_and_fit_the_schema(name):
    assert Recipe(name).graph().parts
    jsonschema.validate(YAML().load(shipped("cogarch_scenarios")[name]), schema())


def test_the_schema_knows_each_actors_settings():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"actors": {"a": {"use": "arbiter", "with": {"histeresis": 1}}}}, schema())
