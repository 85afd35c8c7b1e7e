from hypothesis import given
from hypothesis import strategies as st

from medmatch.files.arrays import Strings


@given(st.lists(st.text(st.characters())))
def test_strings_are_a_list(strings):
    lazy = Strings.from_arrays(Strings.of(strings).to_arrays("names"), "names")
    assert (list(lazy), lazy[::-1], len(lazy)) == (strings, strings[::-1], len(strings))
