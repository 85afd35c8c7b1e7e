from collections import Counter

from medmatch.languages import CHINESE
from medmatch.terminology.examinations import examinations


def check_digit(number):
    """LOINC's mod 10 rule: every other digit is doubled, from the last."""
    products = (int(digit) * (2 - place % 2) for place, digit in enumerate(reversed(number)))
    return str(-sum(sum(divmod(product, 10)) for product in products) % 10)


def test_each_loinc_code_is_well_formed_and_used_once():
    codes = [one.loinc for one in examinations().values() if one.loinc]
    assert len(set(codes)) == len(codes) > 150
    assert [code for code in codes if check_digit(code[:-2]) != code[-1]] == []


def test_no_name_stands_for_two_examinations():
    names = Counter(
        name for one in examinations().values() for name in (one.name, *one.names, *one.beside_value)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_the_common_examinations_have_chinese_names():
    assert sum(any(map(CHINESE.script.search, one.names)) for one in examinations().values()) > 200
