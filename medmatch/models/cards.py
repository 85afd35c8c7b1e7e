"""Fills in the card that is saved with each model. No training text ever reaches it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from medmatch.languages import Language
from medmatch.models.kept_text import kept_text

# `pipeline_tag` takes only the Hub's own tasks. A model that runs none of them has its task as a plain tag.
PIPELINE_TAGS = {"linker": "sentence-similarity"}
CUSTOM_TASKS = {
    "tspmn": ["medical-slot-filling"],
    "pretrained": ["medical-slot-filling"],
    "dabimpm": ["disease-phrase-matching"],
}


@dataclass(frozen=True)
class DataSource:
    """What a card says of the data. Of a user's own files it says nothing, not even a name."""

    name: str | None = None
    homepage: str = ""
    terms_of_use: str = ""

    @classmethod
    def of(cls, dataset_name: str | None) -> DataSource:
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
    data: DataSource
    language: Language
    from_ready: bool = False

    def write(self, folder: Path, results: Mapping[str, float], repository: str | None = None) -> None:
        import jinja2
        from huggingface_hub import ModelCardData

        metadata = ModelCardData(
            base_model=self.base_model or None,
            language=self.language.code,
            library_name="transformers",
            pipeline_tag=PIPELINE_TAGS.get(self.kind),
            tags=["medmatch", "medical", self.kind, *CUSTOM_TASKS.get(self.kind, ())],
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
            kept_text=[text.description for text in kept_text(folder)],
            model=repository or "path/to/this/model",
        )
        (folder / "README.md").write_text(card, encoding="utf-8")
