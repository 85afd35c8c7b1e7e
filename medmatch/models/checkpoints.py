"""Opens checkpoints with the installed classes, so no code in them is run."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medmatch.errors import InputError, blamed_on
from medmatch.models.downloads import TOKENIZER_FILES, locate, split_revision
from medmatch.models.kinds import (
    BUNDLE_FILE,
    TRAINED_BY,
    Kind,
    files_of,
    kind_of,
    matching_files,
    read_config,
)


@dataclass(frozen=True)
class Checkpoint:
    """A model on disk. `name` is what the user called it, and `config` its config.json."""

    name: str
    folder: Path
    config: dict[str, Any]
    kind: Kind

    @classmethod
    def open(cls, name_or_path: str | Path, *kinds: Kind) -> Checkpoint:
        """Open a folder, `owner/name` or `owner/name@revision`. It must be of one of `kinds`, if any."""
        folder = locate(name_or_path)
        config = read_config(folder)
        if config is None and (folder / BUNDLE_FILE).is_file():
            raise InputError(
                f"{name_or_path} is a bundle, and a model is needed here. Pass the model itself."
            )
        if config is None:
            raise InputError(
                f"{name_or_path} is not a checkpoint: it has no readable config.json with a "
                "model_type. Pass the --output_dir of a `medmatch train` run."
            )
        kind = kind_of(folder, config)
        if kinds and kind not in kinds:
            raise InputError(
                f"Expected a {' or '.join(kinds)} checkpoint, but {name_or_path} is a "
                f"{config['model_type']} model. Train one with `medmatch train {TRAINED_BY[kinds[0]]}`."
            )
        return cls(str(name_or_path), folder, config, kind)

    @property
    def hub_name(self) -> str | None:
        """Its repository, without the revision. None for a local folder."""
        return None if Path(self.name).expanduser().exists() else split_revision(self.name)[0]

    @property
    def stamp(self) -> list[tuple[str, int, int]]:
        """Changes whenever one of the model's files does."""
        files = [(path.name, (self.folder / path).stat()) for path in files_of(self.folder)]
        return [(name, status.st_size, status.st_mtime_ns) for name, status in files]

    def copy_to(self, folder: Path) -> None:
        for name in files_of(self.folder):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.folder / name, folder / name)

    def load(self, model_class: Any, **settings: Any) -> Any:
        from safetensors import SafetensorError

        try:
            with blamed_on(self.name):
                return model_class.from_pretrained(self.folder, **settings)
        except SafetensorError as error:
            raise InputError(f"{self.name}: its weights are damaged ({error}). Copy them again.") from error

    def unsupported(self, feature: str) -> InputError:
        """Return the error for an encoder that medmatch would run wrongly."""
        return InputError(
            f"{self.name} uses {feature}, which medmatch does not support. Pass another encoder, "
            "such as sentence-transformers/all-MiniLM-L6-v2."
        )

    def check_architecture(self) -> None:
        """Refuse a transformer that is not one of transformers' own encoders."""
        if "AutoModel" in (self.config.get("auto_map") or {}):
            raise self.unsupported(f"its own code ({self.config['auto_map']['AutoModel']})")
        is_causal = any(name.endswith("ForCausalLM") for name in self.config.get("architectures") or ())
        if is_causal or self.config.get("is_decoder") or self.config.get("is_encoder_decoder"):
            raise self.unsupported(f"a decoder ({self.config['model_type']})")

    def transformer(self) -> Any:
        """Load an encoder's transformer, unless some of its weights would be left random."""
        import torch
        from transformers import AutoModel

        self.check_architecture()
        model, report = self.load(
            AutoModel,
            dtype=torch.float32,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        unloaded = [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]
        if needed := sorted(name for name in unloaded if not name.startswith("pooler.")):
            raise InputError(
                f"{self.name} lacks {len(needed)} of the weights that its config.json describes, such as "
                f"{needed[0]}, so they would be random. Copy it again, or pass another encoder."
            )
        return model

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer, PreTrainedConfig

        if not matching_files(self.folder, TOKENIZER_FILES):
            raise InputError(f"{self.name} has no tokenizer files. Copy the whole checkpoint folder.")
        if self.kind == "dabimpm":
            from modeling_dabimpm import DABiMPMTokenizer

            return self.load(DABiMPMTokenizer)
        if self.kind == "tspmn":
            # Given our config, AutoTokenizer would ask whether it may run the checkpoint's code.
            return self.load(AutoTokenizer, config=PreTrainedConfig())
        return self.load(AutoTokenizer, trust_remote_code=False)
