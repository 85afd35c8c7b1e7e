import pickle
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medmatch.context import qualify
from medmatch.errors import InputError
from medmatch.languages.rules import FIELDS
from medmatch.text.document import Span
from medmatch.text.reader import Reader
from medmatch.text.sentences import sentence_spans
from medmatch.text.turns import is_clinician, utterances
from tests.medmatch.context.test_qualifying import contexts_of, parsed, verdict

SITE_RULES = """
[lists]
relative = ["godmother"]

[[cues]]
status = "absent"
direction = "backward"
phrases = ["(scored|graded) [as] zero"]

[grammar]
ignore = ["query"]

[sections.old_charts]
time = "past"
headings = ["from the archive"]
"""


@pytest.fixture
def site_rules(tmp_path):
    path = tmp_path / "site.toml"
    path.write_text(SITE_RULES, encoding="utf-8-sig")
    return path


@pytest.mark.parametrize(
    ("marked", "before", "after"),
    [
        ("<Tremor> graded as zero", "+", "-"),
        ("Query <gout>", "?", "+"),
        ("Her godmother has <gout>", "+", "+F"),
        ("From the archive: <gout>", "+", "+P"),
        ("No <gout>", "-", "-"),
    ],
)
def test_a_users_file_is_laid_over_the_built_in_rules(site_rules, marked, before, after):
    assert verdict(contexts_of(marked, [site_rules])[0]) == after
    assert verdict(contexts_of(marked)[0]) == before


def test_pickled_rule_files_need_no_file(site_rules):
    pickled = pickle.dumps(Reader([site_rules]).rule_files)
    site_rules.unlink()
    text, spans = parsed("<Tremor> scored zero")
    assert qualify(Reader(pickle.loads(pickled))(text), spans)[0].status == "absent"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("no fever", "not valid at line 1"),
        ("[cue]", "has the key 'cue'"),
        ("[cues]", "double brackets"),
        ('[[cues]]\nphrases = ["x"]', "sets nothing"),
        ('[[cues]]\nstatus = "denied"', "status to be one of present, absent"),
        ('[[cues]]\nstatus = "absent"\nphrases = "x"', "list of strings"),
        ('[[cues]]\nstatus = "absent"\nwithin = "two"', "number of words"),
        ('[grammar]\nstop = ["(a|b"]', "do not pair"),
        ('[grammar]\nstop = ["[a]"]', "not optional"),
        ('[grammar]\nstop = ["{kin}"]', "name of a list"),
        ('[grammar]\nstop = ["{person} {person} {person}"]', "fewer choices"),
        ("sections = 3", "to be a table"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "site.toml").write_text(content)
    with pytest.raises(InputError, match=f"site.toml: .*{cause}"):
        Reader([tmp_path / "site.toml"])


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Reader([tmp_path / "site.toml"])


def test_roles_are_told_apart():
    assert all(map(is_clinician, ["Dr. Roy", "Guest_clinician", "doctor_2", "RN", "李大夫", "醫生"]))
    assert not any(map(is_clinician, ["patient", "Guest_family", "Andrew", "患者", ""]))


@pytest.mark.parametrize(
    "note", ["Mother: gout?\nFather: none", "A: gout?\nP: rest", "Doctor: Roy\nPatient: Ann"]
)
def test_a_notes_labels_make_no_transcript(note):
    assert utterances(note) == []


@pytest.mark.parametrize(
    ("text", "count"),
    [("Hot knee, ?gout", 1), ("Itch ..... no", 1), ("Itch: denied\nRash: yes", 2), ("Gout?No", 2)],
)
def test_the_marks_of_notes_end_no_sentence(text, count):
    assert len(list(sentence_spans(text))) == count


FRAGMENTS = [
    "Doctor: ",
    "Patient: ",
    "FH:",
    "no ",
    "yes",
    "if ",
    "she ",
    "mother ",
    "x ",
    "or ",
    "[ ]",
    "[x]",
    "没有",
    "吗",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*FRAGMENTS, *"\n\t ,.:?()+-|0"]), min_size=1, max_size=25), st.data())
def test_any_spans_of_any_text_get_valid_contexts(fragments, data):
    text = "".join(fragments)
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = [Span(0, ((start, end),)) for start, end in data.draw(st.lists(edges, max_size=5))]
    rough = set(spans[: data.draw(st.integers(0, 1))])
    contexts = qualify(Reader()(text), spans, rough)
    for _, context in zip(spans, contexts, strict=True):
        assert all(getattr(context, field) in values for field, values in FIELDS.items())
        assert context.time != "hypothetical" or context.status == "uncertain"
        assert context.cue is None or context.cue in text


@pytest.mark.parametrize(
    "unit",
    [
        "no <x> ",
        "<x>, ",
        "<x> was ruled out and ",
        "<x>: no ",
        "(no <x> ",
        "Dr: <x>?\nPt: no\n",
        "Any <x>? ",
        "无<痛>、",
    ],
)
def test_time_grows_in_step_with_length(unit):
    def seconds(repeats):
        text, spans = parsed(unit * repeats)
        document = Reader()(text)
        times = []
        for _ in range(3):
            start = time.process_time()
            qualify(document, spans)
            times.append(time.process_time() - start)
        return min(times)

    assert seconds(4000) < 30 * max(seconds(500), 0.005)
