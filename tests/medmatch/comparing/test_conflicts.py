import pytest

from medmatch.comparing.comparison import compare
from medmatch.comparing.conflicts import Conflict, conflict_in
from medmatch.lexicon.entries import Entry
from medmatch.lexicon.names import Origin
from medmatch.lexicon.store import open_lexicon
from medmatch.proposing.phrases import PhraseReader
from medmatch.proposing.words import Aligner
from medmatch.terminology import TerminologyFile


@pytest.fixture(scope="module")
def laid():
    reader = PhraseReader(Aligner(open_lexicon(TerminologyFile("hpo"))))
    return lambda span, name: reader.literal(span)[0].under(
        reader.lexicon.name_of(Entry(0, name, Origin.TERM))
    )


@pytest.mark.parametrize(
    ("span", "name", "conflict"),
    [
        ("low sodium", "high sodium", Conflict.OPPOSITE),
        ("right hip pain", "left hip pain", Conflict.OPPOSITE),
        ("hypothyroid state", "hyperthyroidism", Conflict.OPPOSITE),
        ("left-to-right shunt", "right-to-left shunt", Conflict.OPPOSITE),
        ("血压偏低", "高血压", Conflict.OPPOSITE),
        ("second degree heart block", "third degree heart block", Conflict.NUMBER),
        ("stage IV ulcer", "stage 2 ulcer", Conflict.NUMBER),
        ("non-ischemic cardiomyopathy", "ischemic cardiomyopathy", Conflict.PREFIX),
        ("small cell carcinoma", "non-small cell carcinoma", Conflict.PREFIX),
        ("ulcer with bleeding", "ulcer without bleeding", Conflict.DENIAL),
        ("gastric ulcer without perforation", "perforated ulcer", Conflict.DENIAL),
        ("no wheeze", "wheeze", Conflict.DENIAL),
        ("vision is normal", "blurred vision", Conflict.NORMAL),
        ("hip pain", "left hip pain", Conflict.SIDE),
        ("left hip pain", "hip pain", None),
        ("no energy", "lack of energy", None),
        ("weight loss", "weight gain or loss", None),
        ("nonalcoholic steatohepatitis", "non-alcoholic steatohepatitis", None),
        ("not sleeping well", "poor sleep", None),
    ],
)
def test_what_contradicts_is_named(laid, span, name, conflict):
    assert conflict_in(laid(span, name)) is conflict


def test_a_comparison_counts_what_agrees_and_what_is_left_on_each_side(laid):
    agreement, missing, left, _ = compare(laid("severe pain in the knee", "chronic knee pain"))
    assert (agreement.words_found, agreement.sites_found, agreement.disorder) == (2, 1, 1)
    assert (missing.words_missing, missing.required_missing) == (1, 1)
    assert (left.words_left, left.required_left, left.stop_words_left) == (1, 1, 2)
    assert 0 < agreement.coverage < 1 and 0 < left.span_coverage < 1
