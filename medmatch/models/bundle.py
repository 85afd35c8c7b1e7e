"""A bundle: a terminology with its indexes and models, in one folder that needs no network and no cache."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from medmatch.errors import InputError, check_format
from medmatch.files.arrays import map_arrays
from medmatch.files.atomic import finish_saving
from medmatch.files.cache import also_look_in
from medmatch.files.checksums import is_intact
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BUNDLE_FILE, Kind
from medmatch.models.ready import is_ready
from medmatch.terminology import Terminology, stored

FORMAT_VERSION = 3  # it may have several terminologies, and its terms may each have a code system
TERMINOLOGY, CACHE = "terminology.safetensors", "cache"
# Folders of checkpoints: the --model and --retriever that it was made with, and the encoder that
# `link` and `match` use in a bundle of version 1.
PARTS = ("model", "retriever", "encoder")


@dataclass(frozen=True)
class Bundle:
    """A part that the bundle lacks is None. All are, for a `--model` that is no bundle."""

    terminology: Terminology | None = None
    model: str | Path | None = None
    retriever: Path | None = None
    encoder: Path | None = None

    @classmethod
    def of(cls, model: str | Path | None) -> Bundle:
        """Open what was passed as a model. Anything but a bundle stands as the `model` of an empty one."""
        if model is None or is_ready(model) or not Path(model, BUNDLE_FILE).expanduser().is_file():
            return cls(model=model)
        folder = Path(model).expanduser().resolve()
        finish_saving(folder)
        try:
            settings = json.loads((folder / BUNDLE_FILE).read_bytes())
            version, parts = settings["format_version"], settings.get("parts")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"The bundle {model} is damaged ({BUNDLE_FILE}). Copy it again.") from error
        check_format(f"The bundle {model}", version, FORMAT_VERSION)
        is_whole = all((folder / name).exists() for name in (TERMINOLOGY, *parts))
        if not (is_whole and is_intact(folder / TERMINOLOGY)):
            raise InputError(f"The bundle {model} is damaged or incomplete. Copy the whole folder again.")
        also_look_in(folder / CACHE)
        return cls(
            stored.from_arrays(map_arrays(folder / TERMINOLOGY)), **{name: folder / name for name in parts}
        )

    @property
    def kind(self) -> Kind | None:
        """None too for `ready`, which is of whatever kind the job needs."""
        return None if self.model is None or is_ready(self.model) else Checkpoint.open(self.model).kind

    def model_for(self, *kinds: Kind) -> str | Path | None:
        """Return its model. A bundle serves every job, so it passes over a model that is another job's."""
        return self.model if self.terminology is None or self.kind in kinds else None

    @property
    def stamp(self) -> list[object]:
        """Changes whenever one of its models or its terminology does."""
        models = (one for one in (self.model, self.retriever, self.encoder) if one and not is_ready(one))
        return [self.terminology and self.terminology.digest, *(Checkpoint.open(one).stamp for one in models)]
