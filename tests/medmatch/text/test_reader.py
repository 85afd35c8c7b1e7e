import pytest
from hypothesis import given
from hypothesis import strategies as st

from medmatch.text.reader import Reader
from medmatch.text.short_forms import defined_in, spelt_out

AWKWARD = st.text(st.sampled_from("ab İ́'’，.:/-1发燒😀\n\r\u00ad\ufeff"), max_size=40)


@given(AWKWARD)
def test_tokens_index_the_original_string_in_order_and_lose_no_letter(text):
    tokens = [token for sentence in Reader()(text).sentences for token in sentence.tokens]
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
    assert len(Reader()(text).sentences) == count


@pytest.mark.parametrize(
    ("phrase", "context", "expanded"),
    [
        ("WD gene", "in Wilson disease (WD), copper", "Wilson disease gene"),
        ("Wilson disease (WD)", "in Wilson disease (WD), copper", "Wilson disease"),
        ("AS as seen", "Angelman syndrome (AS; rare)", "Angelman syndrome as seen"),
        ("CROWD", "Wilson disease (WD)", "CROWD"),
        ("WD", "see the table (WD)", "WD"),
    ],
)
def test_only_real_definitions_are_spelt_out(phrase, context, expanded):
    assert spelt_out(phrase, [defined_in(context)]) == expanded


def test_a_sentence_knows_its_speaker_section_and_list():
    note = Reader()("Family history: gout\n\nDenies:\n- cough\n- rash").sentences
    assert [one.section and one.section.name for one in note] == ["family_history", None, None, None]
    assert [one.lead_in for one in note] == [None, None, note[1], note[1]]
    spoken = Reader()("Nurse: Any pain? Patient: No.").sentences
    assert [(one.speaker, one.tokens[0].text) for one in spoken] == [("clinician", "Any"), ("patient", "No")]


def test_a_long_form_takes_the_offsets_of_a_short_form_of_several_tokens():
    text = "Ataxia telangiectasia (A-T) is rare. A-T was found."
    words = Reader()(text).sentences[1].words
    assert [(word.form, text[word.start : word.end]) for word in words[:2]] == [
        ("ataxia", "A-T"),
        ("telangiectasia", "A-T"),
    ]
