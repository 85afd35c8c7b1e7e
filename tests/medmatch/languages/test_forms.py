import pytest

from medmatch.languages import CHINESE, ENGLISH

lemma, units_of = ENGLISH.forms.lemma, CHINESE.characters.units_of


@pytest.mark.parametrize(
    "forms",
    [
        "oedema edema",
        "tumours tumor",
        "haemorrhoids hemorrhoid",
        "itched itching itches",
        "teeth tooth",
        "iv 4 fourth 4th",
    ],
)
def test_forms_of_one_word_share_a_lemma(forms):
    assert len(set(map(lemma, forms.split()))) == 1


@pytest.mark.parametrize("words", ["toes to", "spine spinning", "hepatitis hepatic", "biting bit"])
def test_lookalikes_do_not(words):
    assert len(set(map(lemma, words.split()))) == 2


def test_chinese_names_are_cut_into_known_morphemes_or_left_whole():
    assert units_of("嗓子疼") == units_of("咽喉疼痛")
    assert units_of("感冒") == ["感冒"]


@pytest.mark.parametrize(
    ("a", "b", "opposed"),
    [
        ("tachycardia", "bradycardic", True),
        ("typical", "atypical", True),
        ("2", "3", True),
        ("abdominal", "adenoma", False),
        ("unilateral", "bill", False),
    ],
)
def test_prefixes_oppose_only_the_same_word(a, b, opposed):
    assert ENGLISH.are_opposed(a, b) == ENGLISH.are_opposed(b, a) == opposed
