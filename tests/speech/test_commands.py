import doctest
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogarch.speech import commands
from cogarch.speech.commands import parse, parse_name
from cogarch.speech.intents import (
    Cancel,
    Correct,
    DeclareCategory,
    DeclareGroup,
    Deny,
    Describe,
    Forget,
    Identify,
    Label,
    ListKnown,
    Misheard,
    Rename,
    Teach,
    Undo,
    Unlearn,
    Where,
    WhereAny,
)

GROUPS = {
    "colour": ["red", "green", "white", "grey", "light blue"],
    "shape": ["cup", "can"],
    "material": ["wood"],
}

WORDINGS = {
    Teach("mug"): """this is the mug|This is a mug.|This, is my mug!|this is mug|That's my mug.|thats a mug
        |It’s a mug|here is our mug|call this mug|Call it the mug, please|let's call this one a mug
        |remember this as the mug|Could you please remember this as my mug?|Remember, this is the mug.
        |okay, so this here is the mug|this one is called mug|  this   is\tthe mug  |this is the mug now""",
    Teach("sticky notes"): "These are sticky notes.|those are my sticky notes|these are some sticky notes",
    Teach("scissors"): "this is a pair of scissors",
    Teach("red cup", ("red", "cup")): "this is a red cup|this is my red cup",
    Teach("Gray Cups", ("grey", "cup")): "These are Gray Cups",
    Teach("light blue cup of tea", ("light blue", "cup")): "this is a light blue cup of tea",
    Teach("cup", ("cup",)): "this is a cup|it is a cup",
    Teach("pencil case"): "this is my pencil case, okay?",
    Teach("red", ("red",)): "this is a red",
    Teach("can opener"): "this is a can opener",
    Teach("post it notes"): "these are post it notes",
    Teach("to do list"): "this is my to do list",
    Teach("one that I like"): 'call this "one that I like"|Call this “one that I like.”',
    Where("keys"): """where are the keys|Where's my keys?|wheres my keys|where did I leave my keys?
        |Where have I put the keys|find my keys|Find me the keys, please.|show me the keys|locate keys
        |show me where my keys are|Do you know where my keys are?|can you tell me where the keys are
        |have you seen my keys anywhere|Can you see my keys?|I can't find my keys|I'm looking for my keys
        |I've lost my keys|where did you last see my keys|where did my keys go|Hey, where are my keys now?
        |help me find my keys|where have my keys gone""",
    Where("red cup", ("red", "cup")): "where is the red cup",
    WhereAny(
        ("red",)
    ): "where is something red?|find anything that is red|show me the red things|find the red one",
    WhereAny(("purple",)): "Where is something purple?",
    Identify(): "what is this|What's that?|what are these called|tell me what this is|what am I holding",
    Describe("colour"): "what colour is this|What color is it?|which colours are these|what's its colour",
    Describe("material"): "what material is this|what is the material of this",
    Describe("shape"): "what shape is this|what kind of thing is this",
    Where("test object"): "where is the test object",
    ListKnown(): "what do you know|Which objects do you know?|what have you learnt|list all the objects",
    Correct("jug"): "no, that's the jug|No. It is a jug.|no this is my jug|that's not the mug, it's the jug",
    Misheard("jug"): """no, I said jug|I meant the jug|it is spelt J U G|It's spelled J-U-G.|spelt j, u, g
        |No, it is spelled J. U. G.|it is spelt jug|It's spelled Jay, you, gee.""",
    Misheard("red bell 2"): "it is spelt R E D space B E double L space two",
    Deny("mug"): "this is not the mug|No, that isn't my mug.|it's not a mug|not the mug",
    Deny("cup"): "this is not the cup",
    Label(("red",), True): "it is red|This is red.|no, it's red|it is also red|it's not green, it's red",
    Label(("red", "white"), True): "it is red and white",
    Label(("wood",), True): "it is made of wood",
    Label(("green",), False): "it is not green|No, this isn't green.|not green",
    Label(("cup",), False): "this is not a cup",
    Rename("mug", "tea cup"): "rename the mug to tea cup|change the name of my mug to the tea cup",
    Rename(None, "jug"): "rename it to jug|rename this one as jug",
    Forget("mug"): "forget the mug|Please forget about my mug.|delete the mug|Forget mug",
    Undo(): "undo|Undo that.|no, undo|take that back",
    Unlearn(): "undo what you taught yourself|Forget everything you've learnt by yourself.",
    Cancel(): "cancel|Never mind.|forget it|stop",
    DeclareCategory("purple", "colour"): "purple is a colour|Purple is a color.",
    DeclareCategory("steel", "material"): "steel is a kind of material",
    DeclareCategory("shiny", None): "shiny is a category",
    DeclareGroup("size"): "size is a group|Size is a new group.",
}

TALK = """|?|this is|this is the|where is my|forget|no|thank you|this is great
    |This is so annoying.|that's a good idea
    |this is going to take a while|this is what I meant|this is the best we can do|it is raining|it's a shame
    |that's the point|this is not working|this is not a problem|this is for you|where are you|where were we
    |where is everybody|where is she going|find out who called|I find it hard
    |forget what I said|forget everything
    |don't forget the milk
    |call it a day|call me tomorrow|what time is it|what is the matter|no, it's fine
    |I said that it was late|Peter is a doctor|this is the end of the road|this is the one|this is a big one
    |can I get a large latte with soy milk|I'd like a double espresso|show me how|see you later
    |find something to eat|this is it|that's the case
    |she said this is the mug|Is this the mug?|forget that I asked"""

ODD_NAMES = [
    *(
        "Café Crème",
        "水杯",
        "كوب",
        "чашка",
        "☕",
        "Bob's mug",
        '"big" mug',
        '12" ruler',
        "../x",
        "<b>",
    ),
    *("=1+1", "007", "no", "C++", "vitamin A", "a/b\\c", "x'); DROP TABLE y;--", "Dr. Pepper", "1e-3"),
]


@pytest.mark.parametrize("command", WORDINGS, ids=str)
def test_every_wording_gives_its_command(command):
    assert {
        text: got for text in WORDINGS[command].split("|") if (got := parse(text, GROUPS)) != command
    } == {}


def test_conversation_is_no_command():
    assert {text: got for text in TALK.split("|") if (got := parse(text, GROUPS))} == {}


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_stay_as_typed(name):
    assert parse(f"this is the {name}") == Teach(name)
    assert parse(f"where is my {name}?") == Where(name)
    assert parse(f"forget {name}") == Forget(name)
    assert parse(f"rename the {name} to {name}") == Rename(name, name)


def test_a_name_alone_answers_the_question_of_a_menu():
    assert [parse_name(text) for text in ("The mug.", "it's a mug", "M U G", "mug")] == ["mug"] * 4
    assert [parse_name(text) for text in ("cancel", "I don't know", "")] == [None] * 3


def test_overlong_text_and_control_characters_are_no_command():
    assert parse("this is the " + "a" * 101) is None
    assert parse("please " * 10**6 + "undo") is None
    assert parse("this is the m\0g") is None


def test_the_examples_in_the_docstring_hold():
    assert doctest.testmod(commands) == (0, 3)


WORDS = sorted({word for texts in [*WORDINGS.values(), TALK] for word in texts.replace("|", " ").split()})
NAMES = st.text(st.characters(categories=["L", "N", "So"]), min_size=1, max_size=12).map(
    lambda text: unicodedata.normalize("NFC", f"zq{text}")
)


@given(st.lists(st.text() | st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), min_size=20))
def test_any_text_gives_a_clean_name_or_nothing(texts):
    for text in texts:
        name = getattr(parse(f"this is {text}", GROUPS) or parse(text, GROUPS), "name", "none")
        assert name == " ".join(name.split()) != ""


@given(
    NAMES,
    st.sampled_from(
        [("this is {}", Teach), ("where is {}", Where), ("forget {}", Forget), ("I said {}", Misheard)]
    ),
    st.sampled_from(["", "the ", "My ", "a "]),
    st.sampled_from(["", "Please ", "OK, ", "hey, could you "]),
    st.sampled_from(["", ".", "?", ", please!", " thanks"]),
)
def test_politeness_and_articles_never_change_the_name(name, form, article, opening, closing):
    sentence, kind = form
    assert parse(opening + sentence.format(article + name) + closing) == kind(name)
