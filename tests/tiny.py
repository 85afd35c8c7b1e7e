"""Tiny encoders and made-up, model-written data: enough to learn from in seconds, with no network."""

import json
import random
import string

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from medmatch.vectors.table import START, TermVectors

# No wording shares a word with its term, so a model can pass only by learning.
WORDINGS = {
    "headache": ["temples throb", "skull pounds"],
    "nausea": ["queasy", "about to puke"],
    "fever": ["burning up", "so hot"],
    "cough": ["hacking", "barking"],
    "腹痛": ["肚子疼"],
}
SAID = [wording for wordings in WORDINGS.values() for wording in wordings]
FILLER = ["hello doctor", "since monday", "please help", "at night", "thank you"]
ORGANS = {"liver": "hepatic", "kidney": "renal", "heart": "cardiac", "lung": "pulmonary", "skin": "dermal"}
TROUBLES = ["failure", "cyst", "injury", "tumor", "abscess", "pain", "ulcer", "stone"]
OTHER_WORDS = "no not but i do have and or any yes chest of the disease"
CHINESE = "腹痛肚子疼发烧咳嗽头没有不也睡着"
SPECIAL = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}


def make_tokenizer():
    phrases = [
        *WORDINGS,
        *SAID,
        *FILLER,
        *ORGANS,
        *ORGANS.values(),
        *TROUBLES,
        OTHER_WORDS,
    ]
    words = [word for phrase in phrases for word in phrase.split() if word.isascii()]
    letters = [*string.ascii_lowercase, *string.digits]
    tokens = dict.fromkeys(
        [*SPECIAL.values(), *words, *CHINESE, *letters, *",.?'-", *(f"##{c}" for c in letters)]
    )
    backend = Tokenizer(models.WordPiece({token: n for n, token in enumerate(tokens)}, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = (
        normalizers.BertNormalizer(),
        pre_tokenizers.BertPreTokenizer(),
    )
    backend.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL)


def make_encoder(folder, kind="bert", size=32, layers=3, dropout=0.0):
    tokenizer = make_tokenizer()
    shape = {"vocab_size": len(tokenizer), "max_position_embeddings": 130, "pad_token_id": 0}
    if kind == "distilbert":
        own = {"dim": size, "n_layers": layers, "n_heads": 2, "hidden_dim": 2 * size}
        own |= {"dropout": dropout, "attention_dropout": dropout}
    else:
        own = {"hidden_size": size, "num_hidden_layers": layers, "num_attention_heads": 2}
        own |= {"intermediate_size": 2 * size, "type_vocab_size": 2 if kind == "bert" else 1}
        own |= {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    torch.manual_seed(0)
    model = AutoModel.from_config(AutoConfig.for_model(kind, initializer_range=0.1, **shape, **own))
    with torch.no_grad():  # a word should count for more than its place, as in a trained encoder
        model.get_input_embeddings().weight.mul_(5)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def make_vectors():
    """Term vectors in which each wording lies near its term. The encoder reads "emesis" in pieces."""
    groups = [[term, *" ".join(own).split()] for term, own in WORDINGS.items()] + [["emesis", "can't"]]
    words = {f"{START}{word}": number for number, group in enumerate(groups) for word in group}
    backend = Tokenizer(models.Unigram([(token, -1.0) for token in ["<unk>", *words]], 0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(START)
    rows = np.eye(len(groups))[list(words.values())]
    rows += np.random.default_rng(0).normal(0, 0.1, rows.shape)
    return TermVectors.rounded(backend, np.pad(rows, ((1, 0), (0, 0))))


def messages(count, seed):
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        labels = rng.sample(list(WORDINGS), rng.choice([0, 1, 1, 2]))
        parts = [rng.choice(WORDINGS[label]) for label in labels] + rng.choices(
            FILLER, k=rng.choice([1, 2, 6])
        )
        rng.shuffle(parts)
        rows.append({"text": ", ".join(parts), "labels": labels})
    return rows


def positive_pairs():
    return [
        {"text": f"{organ} {trouble}", "text_pair": f"{trouble} {adjective}"}
        for organ, adjective in ORGANS.items()
        for trouble in TROUBLES
    ]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return str(path)
