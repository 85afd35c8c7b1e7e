import pytest

from medmatch.details.quantities import quantities
from medmatch.languages import CHINESE, ENGLISH, UNKNOWN


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("12,500 IU", 12500, "unit"),
        ("50 000 units", 50000, "unit"),
        ("37,9°C", 37.9, "°C"),
        ("0,125 mg", 0.125, "mg"),
        ("take .5mg", 0.5, "mg"),
        ("1½ tabs", 1.5, "tablet"),
        ("1 1/2 tablets", 1.5, "tablet"),
        ("half a pill", 0.5, "pill"),
        ("one and a half teaspoons", 1.5, "teaspoon"),
        ("a week and a half", 1.5, "week"),
        ("a couple of days", 2, "day"),
        ("twenty-five milligrams", 25, "mg"),
        ("two hundred and fifty micrograms", 250, "mcg"),
        ("2.4 million units", 2400000, "unit"),
        ("15MG/KG/DAY", 15, "mg/kg/day"),
        ("2 mg per kg", 2, "mg/kg"),
        ("125mg/5ml", 125, "mg/5mL"),
        ("41 ×10^9/L", 41, "10^9/L"),
        ("96/min", 96, "/minute"),
        ("q6h", 6, "hour"),
        ("7 goats", 7, None),
        ("二十五毫克", 25, "mg"),
        ("一百二十毫升", 120, "mL"),
        ("零点五克", 0.5, "g"),
        ("一个半月", 1.5, "month"),
        ("两年半", 2.5, "year"),
        ("半个月", 0.5, "month"),
        ("80万单位", 800000, "unit"),
        ("１０mg", 10, "mg"),
    ],
)
def test_a_number_is_read_with_its_unit(text, value, unit):
    for language in (ENGLISH, CHINESE):
        [found] = quantities(text, language)
        assert (found.value, found.unit) == (value, unit)


@pytest.mark.parametrize("text", ["2-3 days", "2 to 3 days", "two or three days", "两三天", "2～3天"])
def test_a_range_keeps_both_ends(text):
    [found] = quantities(text, ENGLISH)
    assert (found.start, found.end, found.value, found.upper, found.unit) == (0, len(text), 2, 3, "day")


def test_a_slash_keeps_both_numbers():
    assert [(one.value, one.over) for one in quantities("150/95 for 3/7", UNKNOWN)] == [(150, 95), (3, 7)]


@pytest.mark.parametrize("text", ["on 12/03/2024", "at 14:30", "2024-03-12", "someone often", "9" * 400])
def test_dates_times_and_parts_of_words_are_no_quantities(text):
    assert quantities(text, ENGLISH) == []
