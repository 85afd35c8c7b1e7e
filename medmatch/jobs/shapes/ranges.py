"""An attribute's value is one end of a range. This reads the rest from its words, for exports."""

from __future__ import annotations

from medmatch.details.quantities import Quantity, quantities, tidy
from medmatch.files.attributes import Fields
from medmatch.languages import identify
from medmatch.languages.tokens import tokenize


def written_quantities(attribute: Fields) -> list[Quantity]:
    return quantities(attribute["text"], identify(tokenize(attribute["text"])))


def greatest_dose(dose: Fields) -> float | None:
    """Return the upper end of a dose that is a range. It may be a range of tablets, times their strength.

    >>> greatest_dose({"text": "500 mg, 1-2 tabs", "value": 500})
    1000
    """
    for one in written_quantities(dose):
        if (
            dose["value"] and one.upper and one.upper > one.value > 0 and one.upper != dose["value"]
        ):  # not "from 5 to 10 mg"
            return tidy(dose["value"] * one.upper / one.value)
    return None
