"""Fills in the card that is saved with each model. No training text ever reaches it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import MENTIONS_FILE

PIPELINE_TAGS = {
    "tspmn": "zero-shot-classification",
    "pretrained": "zero-shot-classification",
    "dabimpm": "text-classification",
    "linker": "sentence-similarity",
}


def kept_text(folder: Path) -> list[str]:
    """Return what a model's files hold that may have come from the user's own text."""
    checkpoint = Checkpoint.open(folder)
    kept = []
    if checkpoint.kind == "linker" or checkpoint.config.get("terms"):
        kept.append("its vocabulary of terms")
    if checkpoint.kind == "dabimpm" and not checkpoint.config["base_model"]:
        kept.append("the word list of its word vectors, which may be patients' words")
    if checkpoint.kind == "linker" and (folder / MENTIONS_FILE).is_file():
        kept.append(f"its training mentions, word for word, in {MENTIONS_FILE}")
    return kept


@dataclass(frozen=True)
class Provenance:
    """What a card says of the data. Of a user's own files it says nothing, not even a name."""

    name: str | None = None
    homepage: str = ""
    terms_of_use: str = ""

    @classmethod
    def of(cls, dataset_name: str | None) -> Provenance:
        if dataset_name is None:
            return cls()
        import dataset_scripts

        info = dataset_scripts.builder(dataset_name).info
        return cls(dataset_name, info.homepage, info.license)


@dataclass(frozen=True)
class Card:
    """`kind` names a template in `model_cards`. `base_model` is a Hub name, or empty."""

    kind: str
    base_model: str | None
    data: Provenance
    chinese: bool

    def write(self, folder: Path, results: Mapping[str, float], repository: str | None = None) -> None:
        import jinja2
        from huggingface_hub import ModelCardData

        metadata = ModelCardData(
            base_model=self.base_model or None,
            language="zh" if self.chinese else "en",
            library_name="transformers",
            pipeline_tag=PIPELINE_TAGS[self.kind],
            tags=["medmatch", "medical", self.kind],
        )
        figures: dict[str, dict[str, float]] = {}
        for name, value in results.items():
            split, _, figure = name.partition("_")
            if split in ("eval", "test"):
                figures.setdefault(figure, {})[split] = value
        loader = jinja2.FunctionLoader(lambda name: (files("model_cards") / name).read_text("utf-8"))
        templates = jinja2.Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
        card = templates.get_template(f"{self.kind}.md").render(
            **vars(self),
            metadata=metadata.to_yaml(),
            figures=figures,
            kept_text=kept_text(folder),
            model=repository or "path/to/this/model",
        )
        (folder / "README.md").write_text(card, encoding="utf-8")
