import json

import pytest

from medmatch.data.labelled import Label, LabelledPair, read_labelled_texts, read_pairs
from medmatch.errors import InputError
from medmatch.files.layout import Layout
from medmatch.terminology import Term, Terminology


@pytest.mark.parametrize("cell", ["a; b", "a|b", '"a, b"', "a、b", '"[""a"", ""b""]"', "\"['a', 'b']\""])
def test_labels_may_be_a_list_or_a_joined_string(saved, cell):
    texts = read_labelled_texts(saved("a.csv", f"text,labels\nx,{cell}\ny,\n"), Layout())
    assert [text.labels for text in texts] == [(Label("a"), Label("b")), ()]


def test_a_known_term_keeps_its_comma(saved):
    known = Terminology([Term("1", "Pain, chest")])
    (text,) = read_labelled_texts(saved("a.csv", 'text,labels\nx,"pain, chest"\n'), Layout(), known)
    assert text.labels == (Label("pain, chest"),)


def test_dialogues_and_statuses_are_read(saved):
    row = {"turns": [{"speaker": "医生", "text": "any?"}], "labels": [{"term": "a", "status": "Negated"}]}
    (text,) = read_labelled_texts(saved("a.jsonl", json.dumps(row)), Layout())
    assert (text.text, text.labels) == ([{"role": "doctor", "content": "any?"}], (Label("a", "absent"),))


def test_yes_and_no_may_be_spelt_as_people_do(saved):
    rows = "".join(f"a,b,{label}\n" for label in ("Yes", "TRUE", "1", "是", "n", "False", "0.0", "否"))
    pairs = read_pairs(saved("a.csv", f"Text,Text pair,Label\n{rows}"), Layout())
    assert pairs == [LabelledPair("a", "b", True)] * 4 + [LabelledPair("a", "b", False)] * 4
    with pytest.raises(InputError, match=r"line 2: expected a label.*'perhaps'"):
        read_pairs(saved("b.csv", "text,text_pair,label\na,b,perhaps\n"), Layout())


def test_a_text_in_the_column_of_labels_is_not_quoted(saved):
    with pytest.raises(InputError, match=r"line 2: expected a label.*got other text"):
        read_pairs(saved("a.csv", "text,text_pair,label\na,b,Ann coughs blood\n"), Layout())
    row = {"text": "a", "labels": [{"term": "a", "status": "她咳血三天"}]}
    with pytest.raises(InputError, match="uncertain, got other text"):
        read_labelled_texts(saved("a.jsonl", json.dumps(row)), Layout())
