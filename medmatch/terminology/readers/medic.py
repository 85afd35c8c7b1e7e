"""MEDIC, as lines of `id|other id||name|synonym`."""

from __future__ import annotations

import re

from dataset_scripts.terminologies import read_medic
from medmatch.files.source import Source
from medmatch.terminology.model import Term, Terminology


def recognises(source: Source) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?[A-Z]?\d{6,}(\|[A-Z]?\d{6,})*\|\|\w", source.head))


def read(source: Source) -> Terminology:
    return Terminology(map(Term.from_dict, read_medic(source.lines())))
