"""What a model's files hold that may have come from the user's own text."""

from __future__ import annotations

import filecmp
from dataclasses import dataclass
from pathlib import Path

from medmatch import resources
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import MENTIONS_FILE, RERANKER

TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True)
class KeptText:
    """`remedy` says how to get a model without it. Text that has a remedy is never published."""

    description: str
    remedy: str | None = None


def kept_text(folder: Path) -> list[KeptText]:
    checkpoint = Checkpoint.open(folder)
    kept = []
    if checkpoint.kind == "linker" or checkpoint.config.get("terms"):
        kept.append(KeptText("its vocabulary of terms"))
    if checkpoint.kind == "dabimpm":
        kept += _word_list(checkpoint, "model")
    if checkpoint.kind == "vectors" and not _has_built_in_tokens(folder):
        description = "a word list learnt from its corpus, which may be patients' words"
        kept.append(KeptText(description, "use only the corpus and sources of medmatch's own vectors"))
    if checkpoint.kind == "linker" and (folder / MENTIONS_FILE).is_file():
        description = f"its training mentions, word for word, in {MENTIONS_FILE}"
        kept.append(KeptText(description, "pass --keep_mentions false"))
    if checkpoint.kind == "linker" and (folder / RERANKER).is_dir():
        kept += _word_list(Checkpoint.open(folder / RERANKER), "reranker")
    return kept


def _word_list(dabimpm: Checkpoint, role: str) -> list[KeptText]:
    if dabimpm.config["base_model"] or dabimpm.config.get("term_vectors"):  # whose tokens are public
        return []
    from modeling_dabimpm.sharing_dabimpm import is_word_list

    if is_word_list(dabimpm.folder / TOKENIZER_FILE):
        description = f"the word list of the {role}'s word vectors, which may be patients' words"
        return [KeptText(description, f"make the {role} without --word_vectors")]
    return [KeptText(f"the tokens of the local encoder that the {role} started from")]


def _has_built_in_tokens(folder: Path) -> bool:
    return filecmp.cmp(folder / TOKENIZER_FILE, resources.FOLDER / "vectors" / TOKENIZER_FILE, shallow=False)
