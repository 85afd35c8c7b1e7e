from medmatch import Term, Terminology, resources
from medmatch.lexicon.classifications import clinical_names
from medmatch.lexicon.concepts import concepts
from medmatch.lexicon.lexicon import Lexicon
from medmatch.lexicon.swaps import Substitutions
from medmatch.terminology import load_terminology


def test_the_built_in_wordings_cover_500_concepts_in_both_languages():
    both = [c for c in concepts().values() if not all(map(str.isascii, c.names + c.wordings))]
    assert len(both) >= 500
    assert {concept.broader for concept in concepts().values()} <= {None, *concepts()}
    for path in [*resources.FOLDER.rglob("*.txt"), *resources.FOLDER.rglob("*.toml")]:
        assert "Model-written" in path.read_text(encoding="utf-8").partition("\n")[0], path


def test_every_built_in_diagnosis_names_a_title_of_icd10cm():
    assert set(clinical_names()) <= {term.term for term in load_terminology("icd10cm")}


def test_the_terminology_teaches_swaps_and_contrasts():
    names = [(0, "blip cyst"), (0, "blop cyst"), (1, "blip tear"), (1, "blop tear"), (2, "zap tear")]
    substitutions = Substitutions((term, name.split()) for term, name in names)
    assert substitutions.counts("blip", "blop") == (2, 0) and substitutions.counts("blip", "zap") == (0, 1)
    terminology = Terminology(Term(str(term), name) for term, name in names)
    assert Lexicon.build(terminology).swaps == {"blip": {"blop": 0.667}, "blop": {"blip": 0.667}}
