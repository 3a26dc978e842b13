import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.names import folded, name_order, name_words


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("José García", "jose  GARCIA"),
        ("Łukasz Đorđević", "Lukasz Dordevic"),
        ("Işıl İnce", "isil ince"),
        ("Søren O’Neill-Groß", "Soren ONeill Gross"),
        ("مُحَمَّد", "محمد"),
    ],
)
def test_a_name_matches_however_it_is_typed(name, typed):
    assert folded(name) == folded(typed)
    assert name_words(name) == name_words(", ".join(reversed(typed.split())))


@pytest.mark.parametrize(("one", "other"), [("रीना", "रानी"), ("かな", "がな"), ("李明", "黎明"), ("?", "!")])
def test_other_names_stay_apart(one, other):
    assert folded(one) != folded(other)


@given(st.text(st.characters(categories=["L"], max_codepoint=0x24F), min_size=1))
def test_order_does_not_depend_on_how_accents_are_encoded(name):
    assert name_order(unicodedata.normalize("NFD", name)) == name_order(name)
