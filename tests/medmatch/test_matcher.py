"""`match` with its defaults: the ready DA-BiMPM and the verifier, under the check for contradictions."""

import pytest

from medmatch import Linker, Matcher

SAME = [
    ("swimmer's ear", "otitis externa"),
    ("nosebleed", "epistaxis"),
    ("ulcer of the stomach", "gastric ulcer"),
    ("pancreatitus", "pancreatitis"),
    ("COPD", "chronic obstructive pulmonary disease"),
    ("trapped nerve", "pinched nerve"),
    ("gall stones", "cholelithiasis"),
    ("拉肚子", "腹泻"),
]
DIFFERENT = [
    ("ureteral stricture", "urethral stricture"),
    ("allergic rhinitis", "nonallergic rhinitis"),
    ("left wrist sprain", "right wrist sprain"),
    ("stage 2 melanoma", "stage 4 melanoma"),
    ("gastric ulcer", "duodenal ulcer"),
    ("conjunctivitis", "viral conjunctivitis"),
    ("typhus", "typhoid"),
    ("vitamin K", "vitamin"),
    ("screening for glaucoma", "glaucoma"),
    ("左肾结石", "右肾结石"),
    ("酒精性肝炎", "非酒精性肝炎"),
    ("肝癌筛查", "肝癌"),
]


@pytest.fixture(scope="module")
def matcher():
    return Matcher()


def test_synonyms_match_and_near_misses_do_not_in_either_order(matcher):
    found = matcher.match(SAME + DIFFERENT)
    assert [pair for pair, one in zip(SAME + DIFFERENT, found, strict=True) if one.match] == SAME
    swapped = matcher.match([(b, a) for a, b in SAME + DIFFERENT])
    assert [one.score for one in swapped] == pytest.approx([one.score for one in found], abs=1e-3)


def test_ready_is_the_default(matcher):
    assert Matcher("ready").match(SAME + DIFFERENT) == matcher.match(SAME + DIFFERENT)
    assert Linker(["fever", "cough"], "ready")("pyrexia") == Linker(["fever", "cough"])("pyrexia")


def test_a_medical_word_is_not_corrected_into_its_lookalike(matcher):
    assert not matcher("chronic ureteritis", "chronic urethritis")["match"]
    assert matcher("chronic urethritus", "chronic urethritis")["score"] == 1


def test_a_near_miss_ranks_above_a_stranger(matcher):
    near, far = matcher.match([("viral conjunctivitis", "conjunctivitis"), ("conjunctivitis", "gout")])
    assert far.score < near.score < 0.5
