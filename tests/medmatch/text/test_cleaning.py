import html
import textwrap
import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from medmatch import Detector
from medmatch.highlight import highlighted
from medmatch.text.cleaning import cleaned, user_offsets
from medmatch.text.reader import Reader
from medmatch.text.surroundings import Surroundings

TERMS = ["fever", "cough", "chest pain", "back pain", "nausea", "headache", "asthma", "café au lait spots"]
FRAMES = [
    "She doesn't have any {} or {} at the moment.",
    "He denies {} but reports {} since last Friday.",
    "Her mother was treated for {} & {} years ago.",
    "There is no sign of {}, and the {} is getting worse.",
    "Please ring us if you develop {} or {} overnight.",
    "I’ve had “dreadful” {} (for >2 hours) and {} all week.",
]
SENTENCES = st.builds(
    lambda frame, terms: frame.format(*terms), st.sampled_from(FRAMES), st.permutations(TERMS)
)
TEXTS = st.lists(SENTENCES, min_size=1, max_size=3).map(" ".join)
ESCAPES = [
    str,
    html.escape,
    lambda text: html.escape(html.escape(text)),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    lambda text: '<p class="x">{}</p>'.format(html.escape(text).replace("\n", "<br>\n")),
    lambda text: text.encode().decode("latin-1"),
    lambda text: text.replace("'", "´").replace("\n", "\r\n"),
]
MESSY = st.lists(
    st.sampled_from(
        [*"ab xA1)>|-=.\n\r\t´sÃ©发\ud800", "<p>", "</b>", "&amp;", "&#0;", "no", "Fever", "sooo"]
    )
).map("".join)


@pytest.fixture(scope="module")
def detector():
    return Detector(terms=TERMS)


def read(text):
    return Reader()(text).contents[0]


def mentions(findings):
    return [(one["term"], mention) for one in findings for mention in one["mentions"]]


@seed(25)
@settings(max_examples=200, deadline=None)
@given(TEXTS, st.integers(1, 100), st.sampled_from(["", "> ", ">> ", "> > "]), st.sampled_from(ESCAPES))
def test_wrapping_quoting_and_escaping_change_no_finding(detector, text, width, quote, escape):
    stored = escape(textwrap.indent(textwrap.fill(text, width, break_long_words=False), quote))
    for (term, plain), (same, mention) in zip(*map(mentions, map(detector, (text, stored))), strict=True):
        assert same == term
        assert all(mention[name] == plain[name] for name in ("status", "subject", "time"))
        assert stored[mention["start"] : mention["end"]] == mention["text"]
        words = plain["text"].split()
        assert mention["text"].startswith(words[0][0]) and mention["text"].endswith(words[-1])
        assert (mention["cue"] or "") in stored


@seed(25)
@settings(max_examples=500, deadline=None)
@given(MESSY)
def test_offsets_run_forwards_within_the_users_string(text):
    document = Reader()(text)
    content = document.contents[0]
    places = [user_offsets(content, n, n + 1) for n, one in enumerate(content) if not one.isspace()]
    assert places == sorted(places) and all(0 <= start < end <= len(text) for start, end in places)


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ("<div>Itch</div><div>No <i>rash</i></div>", "\nItch\nNo rash\n"),
        ("<style>p {margin: 0}</style><!-- gout --><del>Left</del>Right knee", "Right knee"),
        ("<tr><td>Itch</td><td>No</td></tr>", "\nItch\tNo\n"),
        ("5 x 10<sup>9</sup>", "5 x 10 9 "),
        ("wasn‚Äôt, wasn\x92t, wasn`t, wasn''t, wasn\\'t, wasn?t", "wasn’t, wasn’t" + ", wasn't" * 4),
        ("没有发烧".encode().decode("latin-1"), "没有发烧"),
        ("> Any itch\nnot today", "Any itch\nnot today"),
        ("swal-\nlowing, vomi=\r\nting", "swallowing, vomiting"),
        ("He had an x-\nray of the\nleft knee.", "He had an x-ray of the left knee."),
        ("患者三天来一直没有\n发热，也没有明显咳\n嗽。", "患者三天来一直没有发热，也没有明显咳嗽。"),
        ("Signs: (1) Pallor (2) No rash", "Signs:\n(1) Pallor\n(2) No rash"),
        ("no rashItching since Monday", "no rash\nItching since Monday"),
        ("NoRash, norash, kneepain, rashx2weeks", "No Rash, no rash, knee pain, rash x2 weeks"),
        ("i am soooo dizzyyy and sleeeepy", "i am so dizzy and sleepy"),
    ],
)
def test_a_stored_text_is_read_as_it_was_meant(stored, meant):
    assert read(stored) == meant


@pytest.mark.parametrize(
    "text",
    [
        "BP <90 and >60, node <5 mm, p<a and b>c, D&C; N&V;",
        "> 5 mm\n>38.5",
        "HbA1c in T2DM, pH, mmHg, eGFR, BRCA1, McArdle, DiGeorge, x-ray, factor viii",
        "anicteric, transthoracic, pseudoseizure, on Crestor and Norvasc",
        "No rash\nItching\nCOPD\nSore throat.",
        "no rash\nitching\nsore throat",
        "Rash: no\nitch: yes\ncough: no.",
        "- no rash\n- itching.\n- sore throat.",
        "| Rash | no |\n| itch | yes |",
        "HIV-\ncough",
        "Diabetes (type 2) Since May (stage 1) Stable",
        "无发热\n有咳嗽\n有头痛。",
        "Ménière’s, 5 × 3 cm, 38 °C, “fine”, Ångström",
        "<doctor> Any pain?\n<patient> No.",
    ],
)
def test_clinical_text_is_left_as_it_is(text):
    assert read(text) is text


def test_a_terminologys_word_is_never_cut():
    assert Reader(medical={"kneepain"})("kneepain").contents == ["kneepain"]


@pytest.mark.parametrize(
    "unit", ["<!--", "<b ", "<s>", "&amp", "<p> ", "> a\n", "| ", " ", "Ã", "aB", " 1)A"]
)
def test_time_is_linear(unit):
    started = time.process_time()
    cleaned(unit * 50_000 + "\n> x")
    assert time.process_time() - started < 5


def test_cues_highlights_and_sentences_quote_the_users_string(detector):
    turns = [
        {"role": "nurse", "content": "<b>Hello</b>"},
        {"role": "patient", "content": "I don&#39;t cough"},
    ]
    (finding,) = detector.detect([turns])[0]
    (mention,) = finding.mentions
    assert (mention.turn, mention.start, mention.cue) == (1, 12, "don&#39;t")
    assert 'I <u class="cue">don&amp;#39;t</u> <mark' in highlighted(turns, [finding])
    assert Surroundings(["Hi.<br>No back\npain at\nall now."])(0, 10, 19) == (
        "No ",
        "back\npain",
        " at\nall now.",
    )


def test_a_correction_holds_in_the_stored_wording_and_in_the_plain_one(detector):
    text = "<p title='sore noggin'>My <b>sore</b>&nbsp;noggin again</p>"
    for evidence in ("sore noggin", "sore</b>&nbsp;noggin"):
        (finding,) = detector.with_corrections([{"evidence": evidence, "correct_id": "headache"}])(text)
        assert [(term, one["text"]) for term, one in mentions([finding])] == [
            ("headache", "sore</b>&nbsp;noggin")
        ]


def test_colour_codes_hide_no_denial():
    text = "\x1b[1;31mNo fever\x1b[0m"
    (found,) = Detector(terms=["fever"])(text)
    assert (found["status"], text[found["evidence"]["start"] : found["evidence"]["end"]]) == (
        "absent",
        "fever",
    )
