import shutil

import pytest

from medmatch.errors import InputError
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import files_of
from medmatch.models.pipelines import phrase_matching
from modeling_dabimpm import building
from tests.conftest import ROOT

STORED = ROOT / "tests" / "stored" / "v1"


def test_each_checkpoint_knows_its_kind(encoder):
    folders = [STORED / "tspmn-late", STORED / "dabimpm", STORED / "linker", encoder]
    assert [Checkpoint.open(folder).kind for folder in folders] == ["tspmn", "dabimpm", "linker", "encoder"]
    with pytest.raises(InputError, match=r"Expected a linker.*medmatch train linker"):
        Checkpoint.open(encoder, "linker")


@pytest.mark.parametrize("name", ["tspmn-late", "dabimpm", "linker"])
def test_a_model_is_made_of_its_own_kinds_files_and_no_others(name, tmp_path):
    shutil.copytree(STORED / name, tmp_path, dirs_exist_ok=True)
    expected = {path.name for path in tmp_path.iterdir()}
    for stranger in ("patients.json", "notes.txt", "mentions.json", "terms.json"):
        (tmp_path / stranger).touch()
    assert {path.name for path in files_of(tmp_path)} == expected


def test_an_untrained_matcher_is_refused_when_it_is_opened(encoder, tmp_path):
    for part in building.from_input_embeddings(encoder):
        part.save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"untrained.*medmatch train pairs"):
        phrase_matching(tmp_path)
