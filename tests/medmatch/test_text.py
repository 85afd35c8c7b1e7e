import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch.text.chinese import units_of
from medmatch.text.document import Document
from medmatch.text.words import lemma

AWKWARD = st.text(st.sampled_from("ab İ́'’，.:/-1发燒😀\n\r\u00ad\ufeff"), max_size=40)


@given(AWKWARD)
def test_tokens_index_the_original_string_in_order_and_lose_no_letter(text):
    tokens = [token for sentence in Document.of(text).sentences for token in sentence.tokens]
    assert all(text[token.start : token.end] == token.text and token.form for token in tokens)
    assert [token.start for token in tokens] == sorted({token.start for token in tokens})
    assert "".join(token.text for token in tokens) == "".join(text.replace("\ufeff", "").split())


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Mrs. Ng takes 2.5 mg b.i.d. for it", 1),
        ("Wound is dry.No redness", 2),
        ("The rash started on both of her forearms and the upper\nback on Friday", 1),
        ("Rash\nitching", 2),
        ("咳嗽三天。没有发烧！", 2),
    ],
)
def test_sentences_end_at_their_marks_and_at_real_line_breaks(text, count):
    assert len(Document.of(text).sentences) == count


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
