import pytest

from medmatch.cli import parser
from medmatch.cli.flags import terms_of
from medmatch.data.labelled import Label, LabelledText
from medmatch.data.links import own_mentions
from medmatch.data.slots import index_labels
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.terminology import (
    Terminology,
    TerminologyFile,
    terminology_source,
)
from medmatch.training.corpus import load_dictionary
from medmatch.training.link_data import load_link_data
from medmatch.training.options import LinkerOptions, SlotOptions
from medmatch.training.slot_data import load_slot_data
from tests.medmatch.terminology.conftest import TERMS


@pytest.fixture
def terms_path(saved):
    return saved("terms.csv", "id,term,slot,parent\n1,pain,Sign,\n2,migraine,Disease,1\n3,cyst,Disease,\n")


def test_changes_to_a_file_add_up_and_change_its_digest(terms_path, saved):
    plain = TerminologyFile(terms_path)
    assert len(plain.read()) == 3
    named = terminology_source(plain, saved("a.csv", "id,term\n2,megrim\n3,lump\n"), "1")
    narrow = terminology_source(named, under=["megrim"])
    assert [len(file.read()) for file in (plain, named, narrow)] == [3, 2, 1]
    digests = {file.digest for file in (plain, named, narrow)}
    digests.add(TerminologyFile(terms_path, synonyms=saved("a.csv", "id,term\n2,ache\n"), under="1").digest)
    assert len(digests) == 4


@pytest.mark.parametrize("command", ["detect", "link", "evaluate", "demo"])
def test_each_command_takes_the_flags(terms_path, saved, command):
    base = [command, "--input", "a.csv"] if command == "evaluate" else [command]
    synonyms = ["--synonyms", str(saved("a.csv", "id,term\n2,痛\n", "big5")), "--synonyms-encoding", "big5"]
    flags = [*base, "--terms", str(terms_path), *synonyms, "--under", "2", "--terms-domain", "disease"]
    assert [term.names for term in terms_of(parser().parse_args(flags)).read()] == [("migraine", "痛")]
    with pytest.raises(InputError, match="--under goes with --terms"):
        terms_of(parser().parse_args([*base, "--under", "2"]))


def test_the_recipes_read_their_terms_in_the_given_encoding(saved):
    terms = str(saved("terms.csv", "term,synonyms\nжар,зной\nболь,резь\n", "koi8-r"))
    texts = str(saved("texts.csv", "text,labels\n" + "".join(f"hot {n},жар\n" for n in range(20))))
    slots = load_slot_data(SlotOptions(terms=terms, terms_encoding="koi8-r", train_file=texts), 0)
    links = load_link_data(LinkerOptions(terms=terms, terms_encoding="koi8-r"), 0)
    assert slots.terminology.ids == links.terminology.ids == ["жар", "боль"]
    with pytest.raises(InputError, match="not valid ascii"):
        load_dictionary([terms], "ascii")


def test_an_unknown_label_is_not_quoted_if_it_could_be_a_patients_text(saved):
    terminology, text = Terminology(TERMS), "Ann Lee feels faint"
    with pytest.raises(InputError, match="line 2") as as_id:
        own_mentions(str(saved("a.csv", f"text,id\nI21,{text}\n")), Layout(), terminology)
    with pytest.raises(InputError, match="line 2") as as_label:
        index_labels([LabelledText("I21", (Label.parse(text),), "line 2")], terminology)
    assert "Ann" not in f"{as_id.value} {as_label.value}"
