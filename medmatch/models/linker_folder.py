"""What a trained linker keeps beside its encoder: settings, terminology and labelled mentions."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from medmatch.calibration import Calibration
from medmatch.errors import InputError, check_format
from medmatch.models.kinds import MENTIONS_FILE, SETTINGS_FILE, TERMS_FILE
from medmatch.terminology import Term, Terminology

FORMAT_VERSION = 2


@dataclass(frozen=True)
class LinkerSettings:
    """
    Args:
        ngram_weight: Spelling's share of the similarity; the rest is the embeddings'. Training fits it.
        reranker_weight: How much DA-BiMPM's probability adds to a candidate's similarity.
        calibration: From confidence to score. Without one, the score is the confidence.
        most_lead: How much a lead over other terms may add to a similarity, to give the confidence.
    """

    ngram_weight: float = 0.3
    reranker_weight: float = 0.0
    calibration: Calibration | None = None
    most_lead: float = 0.0


@dataclass(frozen=True)
class LinkerFiles:
    """`mentions` counts how often each phrase was labelled with each id."""

    settings: LinkerSettings = field(default_factory=LinkerSettings)
    terminology: Terminology | None = None
    mentions: dict[tuple[str, str], int] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> LinkerFiles:
        """The defaults, if the folder holds a plain sentence encoder."""
        if not (folder / SETTINGS_FILE).is_file():
            return cls()
        try:
            stored = json.loads((folder / SETTINGS_FILE).read_bytes())
            settings = _settings(stored, folder)
            terms = map(Term.from_dict, json.loads((folder / TERMS_FILE).read_bytes()))
            mentions_file = folder / MENTIONS_FILE
            rows = json.loads(mentions_file.read_bytes()) if mentions_file.is_file() else []
            mentions = {(text, id): count for text, id, count in rows}
            terminology = Terminology.of_distinct(terms, stored.get("system"), stored.get("system_version"))
            return cls(settings, terminology, mentions)
        except (OSError, json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
            raise InputError(f"The linker {folder} is damaged ({error}). Copy it again.") from error

    def write(self, folder: Path) -> None:
        stored = {"format_version": FORMAT_VERSION, **asdict(self.settings)}
        if self.terminology and (self.terminology.system or self.terminology.version):
            stored |= {"system": self.terminology.system, "system_version": self.terminology.version}
        (folder / SETTINGS_FILE).write_text(json.dumps(stored, indent=2))
        (folder / TERMS_FILE).write_text(json.dumps([term.to_dict() for term in self.terminology or ()]))
        if self.mentions:
            rows = [[text, id, count] for (text, id), count in self.mentions.items()]
            (folder / MENTIONS_FILE).write_text(json.dumps(rows))

    def mentions_of(self, terminology: Terminology) -> dict[tuple[str, int], int]:
        """Those whose id this terminology has."""
        positions = {term.id: position for position, term in enumerate(terminology)}
        return {(text, positions[id]): n for (text, id), n in self.mentions.items() if id in positions}


def _settings(stored: dict[str, Any], folder: Path) -> LinkerSettings:
    version = stored["format_version"]
    check_format(f"The linker {folder}", version, FORMAT_VERSION)
    return LinkerSettings(
        ngram_weight=stored["ngram_weight"],
        reranker_weight=stored["reranker_weight"],
        calibration=Calibration.from_dict(stored["calibration"]) if stored["calibration"] else None,
        most_lead=stored["most_lead"] if version > 1 else 0.0,
    )
