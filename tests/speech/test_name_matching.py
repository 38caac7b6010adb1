import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogarch.speech.names import match_name

KNOWN = [
    *("mug", "red cup", "keys", "Café", "hole punch", "mustard", "staples", "staple remover", "mouse pad"),
    *(
        "pen",
        "glasses",
        "battery",
        "knife",
        "box",
        "blue book",
        "green book",
        "cable 2",
        "007",
        "=1+1",
        "tap",
    ),
    *("drive A", "水杯", "☕", "Bob's notebook"),
]


@pytest.mark.parametrize(
    ("heard", "meant"),
    {
        **{
            "MUG": "mug",
            "mugs": "mug",
            "key": "keys",
            "cafe": "Café",
            "hole-punch": "hole punch",
            "☕": "☕",
        },
        **{
            "holepunch": "hole punch",
            "batteries": "battery",
            "knives": "knife",
            "boxes": "box",
            "水杯": "水杯",
        },
        **{"cable two": "cable 2", "bobs note book": "Bob's notebook"},
    }.items(),
)
def test_case_accents_spacing_and_number_never_matter(heard, meant):
    assert match_name(heard, KNOWN) == match_name(heard, KNOWN, strict=True) == meant


@pytest.mark.parametrize(
    ("heard", "meant"),
    [("cup", "red cup"), ("cups", "red cup"), ("whole punch", "hole punch"), ("mastered", "mustard")],
)
def test_near_names_are_found_but_never_forgotten(heard, meant):
    assert match_name(heard, KNOWN) == meant
    assert match_name(heard, KNOWN, strict=True) is None


def test_other_things_stay_unknown():
    others = ["stapler", "rug", "pin", "custard", "mouse", "glass", "book", "blue cup", "cable 3", "7", "11"]
    others += ["tape", "tapes", "drive E", "", " ", "🍌"]
    assert {name: got for name in others if (got := match_name(name, KNOWN))} == {}


def test_the_closest_kind_of_match_wins():
    assert match_name("key", ["keys", "key", "car key"]) == "key"
    assert match_name("Key", ["keys", "key"]) == "key"
    assert match_name("cafe", ["café", "cafè"]) is None


@given(st.lists(st.text(min_size=1), min_size=1, max_size=8), st.text(), st.booleans())
def test_a_known_name_means_itself_and_order_is_irrelevant(known, heard, strict):
    assert all(match_name(name, known, strict=strict) == name for name in known)
    assert match_name(heard, known, strict=strict) == match_name(heard, known[::-1], strict=strict)
    assert match_name(heard, known, strict=strict) in [*known, None]
