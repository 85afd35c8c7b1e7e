"""The options of each training recipe. They become flags, so this file imports nothing heavy."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from medmatch.errors import InputError
from medmatch.languages import CHINESE, ENGLISH


def option(default: Any, help: str, choices: tuple[str, ...] | None = None) -> Any:
    return field(default=default, metadata={"help": help, "choices": choices})


def preset_option(usual: Any, help: str, choices: tuple[str, ...] | None = None) -> Any:
    """An option whose default gives way to a preset's. It is None until the options are made."""
    return field(
        default=None, metadata={"help": f"{help} (default: {usual})", "choices": choices, "usual": usual}
    )


@dataclass(frozen=True, kw_only=True)
class Presets:
    """With `preset="paper"`, whatever is not given is as in the paper.

    Attributes:
        paper: The paper's options.
        paper_arguments: Its `TrainingArguments`.
    """

    preset: str | None = option(None, "the paper's own settings, for whatever is not given", ("paper",))

    paper: ClassVar[dict[str, Any]] = {}
    paper_arguments: ClassVar[dict[str, Any]] = {}

    def __post_init__(self) -> None:
        if self.preset not in (None, "paper"):
            raise InputError(f"Expected --preset paper, got {self.preset!r}.")
        usual = {one.name: one.metadata.get("usual") for one in fields(self)}
        for name, value in (usual | (self.paper if self.preset else {})).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {**(self.paper_arguments if self.preset else {}), **given}


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    dataset_name: str | None = option(None, "a public data set with a loading script")
    data_dir: str | None = option(None, "the folder with that data set's files (default: download)")
    train_file: str | None = option(None, "your own training data, in place of --dataset_name")
    validation_file: str | None = option(None, "default: a share of the training data")
    test_file: str | None = option(None, "reported on at the end, and used for nothing else")
    text_column: str | None = option(None, "the column with the text")
    sheet: str | None = option(None, "the sheet of a workbook")
    encoding: str | None = option(None, "the files' encoding (default: detected)")
    terms_encoding: str | None = option(None, "that of any terminology or dictionary (default: detected)")


@dataclass(frozen=True, kw_only=True)
class EncoderOptions:
    model_name_or_path: str | None = option(
        None, "ready, a TSPMN checkpoint or a BERT-family encoder (default: by the texts' language)"
    )
    layout: str | None = option(None, "default: late, or the checkpoint's", ("late", "joint"))
    num_layers: int | None = option(None, "keep only so many of the encoder's lowest layers")
    frozen_layers: int | None = option(
        None, "leave the embeddings and so many layers as they are; 0 trains everything"
    )
    terms_per_sequence: int | None = option(None, "default: at most 20, in groups of equal size")
    window: int | None = option(None, "tokens of text in one sequence (default: fits the data)")
    similarity: bool | None = option(None, "late adds token similarity to its logit unless false")


@dataclass(frozen=True, kw_only=True)
class SlotOptions(Presets, EncoderOptions, DataOptions):
    """Train a TSPMN to find the terms that texts express."""

    terms: str | None = option(None, "the vocabulary: a file, hpo, clinical or icd10cm (default: the labels)")
    labels_column: str | None = option(None, "the column with each text's terms")
    max_terms: int = preset_option(64, "a larger vocabulary is sampled down to this for each text")
    shots: int | None = option(None, "train on only so many texts for each term, chosen by --seed")
    unlabelled_file: str | None = option(None, "texts for a second round, on the model's own scores")
    ctd_file: str | None = option(None, "a corpus for keeping CTD in the mix, with --dictionary")
    dictionary: tuple[str, ...] = option((), "term lists for --ctd_file")

    paper = {"layout": "joint", "similarity": False, "frozen_layers": 0, "max_terms": 1_000_000}
    paper_arguments = {"learning_rate": 1e-5, "per_device_train_batch_size": 32, "num_train_epochs": 20}

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        smaller = {"per_device_train_batch_size": 8} if self.preset and self.dataset_name == "meddg" else {}
        return super().arguments({**smaller, **given})


@dataclass(frozen=True, kw_only=True)
class TeachOptions(EncoderOptions, DataOptions):
    """Teach a TSPMN from a terminology and unlabelled texts, and fine-tune it on any labels."""

    input: str | None = option(None, "the unlabelled texts")
    terms: str | None = option(None, "the terminology: a file, hpo, clinical or icd10cm")
    synonyms: tuple[str, ...] = option((), "files of further names")
    under: tuple[str, ...] = option((), "keep only these terms and those below them")
    corrections: tuple[str, ...] = option((), "reviewed sheets: the teacher obeys them, and they fine-tune")
    labels_column: str | None = option(None, "the column with the terms of each labelled text")
    max_terms: int = option(32, "a larger vocabulary is sampled down to this for each text")
    shots: int | None = option(None, "fine-tune on only so many texts for each term, chosen by --seed")
    tuning_steps: int | None = option(None, "steps on the labelled rows (default: by their number)")
    only_tune: bool = option(False, "--model_name_or_path has been taught already")
    use_student: bool = option(
        False, "have the student answer even if labels show that its teacher is better"
    )


@dataclass(frozen=True, kw_only=True)
class PretrainOptions(Presets, EncoderOptions, DataOptions):
    """Pre-train a TSPMN on unlabelled text and a dictionary, with CTD and MMTM."""

    dictionary: tuple[str, ...] = option((), "term lists, .scel files or terminologies, merged")
    corpus_dir: str | None = option(
        None, "medmatch's corpus, to train as the ready TSPMN was; --data_dir then has the open data"
    )
    validation_vectors: str | None = option(
        None, "with --corpus_dir: term vectors that have not seen its validation teams, to calibrate with"
    )
    objective: str = option("ctd+mmtm", "the paper's, or an ablation", ("ctd+mmtm", "ctd", "mlm"))
    ctd_weight: float = option(0.9, "lambda: CTD's share of the loss")
    max_positives: int = option(4, "terms of the text in one sequence")
    visible_share: float = option(0.2, "the share of those that are left unmasked")
    synonym_share: float = preset_option(0.3, "the share that are asked for by a synonym, if they have one")
    labeller: str = option(
        "strings", "what finds the terms: the paper's way, or `detect`", ("strings", "detector")
    )

    paper = {"layout": "joint", "similarity": False, "terms_per_sequence": 20, "synonym_share": 0.0}
    paper_arguments = {"learning_rate": 3e-5, "per_device_train_batch_size": 48, "num_train_epochs": 5}


METHODS = ("target", "source", "both", "adversarial", "unsupervised", "ddc")


@dataclass(frozen=True, kw_only=True)
class PairOptions(Presets, DataOptions):
    """Train a DA-BiMPM to say whether two phrases mean the same."""

    text_pair_column: str | None = option(None, "the column with the second phrase")
    label_column: str | None = option(None, "the column that says whether they match")
    source_file: str | None = option(None, "pairs of another domain; --train_file is the target")
    source_dataset_name: str | None = option(None, "default: icd10cm, with --dataset_name")
    source_data_dir: str | None = option(None, "its folder; for icd10cm, that adds the index")
    method: str | None = option(None, "default: both, or target if there is no source", METHODS)
    adaptation_weight: float | None = option(None, "lambda (default: 0.5, or 0.25 for ddc)")
    ramp: bool = option(False, "let lambda grow from zero")
    conditioned: bool = option(False, "show the discriminator the predicted label too")
    target_labels: int | None = option(None, "use the labels of only so many target pairs")
    negatives: str = preset_option(
        "mixed", "the kind to make for positive pairs", ("random", "hard", "mixed")
    )
    fold: int = option(0, "which fifth of a public data set's concepts is the test set, 0 to 4")
    encoder: str = option("lstm", "the phrase encoder", ("lstm", "transformer", "cross"))
    model_name_or_path: str | None = option(
        None,
        "a DA-BiMPM, or a transformer to give word vectors or encode phrases (default for English: ready)",
    )
    word_vectors: str | None = option(None, "a GloVe or word2vec file, in place of that transformer's")
    terms: str | None = option(None, "a terminology to learn from; it is the source if there is a target")
    self_training: bool = option(
        False, "also learn from the model's surest answers on unlabelled target pairs"
    )
    shorten_words: bool = option(False, "shorten words of labelled pairs, for targets full of short forms")

    paper = {"method": "adversarial", "negatives": "random", "adaptation_weight": 0.5}


@dataclass(frozen=True, kw_only=True)
class ReadyPairOptions:
    """Train the ready DA-BiMPM, as the one in the package was."""

    corpus_dir: str = option("corpus", "the corpus of descriptions and teams' messages")
    knowledge_dir: str | None = option(
        None, "the folder with MONDO, MeSH and the medicines, to learn with HPO"
    )
    data_dir: str | None = option(
        None, "the folder with ncbi_disease and mimic3_demo, to adapt to their phrases"
    )
    adaptation_weight: float = option(0.1, "lambda at the end of its ramp; 0 leaves the adversary out")


@dataclass(frozen=True, kw_only=True)
class LinkerOptions(DataOptions):
    """Fine-tune a retriever on a terminology's synonyms and any labelled mentions."""

    terms: str | None = option(None, "the terminology: a file, hpo, clinical or icd10cm")
    id_column: str | None = option(None, "the column with each mention's ids")
    context_column: str | None = option(None, "the column with the text around each mention")
    model_name_or_path: str | None = option(None, "a sentence encoder (default: by language)")
    keep_mentions: bool = option(True, "store the training mentions in the model, as synonyms")
    reranker: str | None = option(None, "a DA-BiMPM checkpoint, kept if it helps on validation data")


def check_source(options: DataOptions) -> None:
    if bool(options.dataset_name) == bool(options.train_file):
        raise InputError("Pass either --train_file or --dataset_name.")
    if options.data_dir and not options.dataset_name:
        raise InputError("--data_dir goes with --dataset_name. For your own files it is not needed.")


@dataclass(frozen=True, kw_only=True)
class VectorOptions:
    """Train term vectors, as those in the package were."""

    corpus_dir: str = option("corpus", "the corpus of descriptions and teams' messages")
    knowledge_dir: str | None = option(
        None, "the folder with MONDO, MeSH and the medicines, to learn with HPO"
    )
    corpus_share: float = option(1.0, "how much of the corpus to use")
    hold_out_teams: bool = option(False, "leave out the corpus's validation teams, to measure on them")
    size: int = option(192, "the length of a vector")
    english_encoder: str = option(ENGLISH.encoder, "the sentence encoder that the English rows start from")
    chinese_encoder: str = option(CHINESE.retriever, "the multilingual one that the Chinese rows start from")
