"""The DA-BiMPM paper's baselines and today's peers. Each is fitted, and returns a scoring function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC
from torch.nn import functional
from transformers import set_seed

from benchmarks.harness import train_briefly
from medmatch.languages import ENGLISH
from medmatch.models.downloads import locate
from modeling_dabimpm.building import from_input_embeddings
from modeling_dabimpm.negatives import Embed, Pair
from modeling_dabimpm.sampling import PairCollator, PairStream

DIMENSIONS = 50

Score = Callable[[Sequence[Pair]], np.ndarray]


def labels_of(pairs: Sequence[Pair]) -> np.ndarray:
    return np.array([pair.label for pair in pairs], bool)


def accuracies(score: Score, validation: Sequence[Pair], test: Sequence[Pair]) -> dict[str, float]:
    """With the threshold that is best on the validation pairs."""
    scores, truth = score(validation), labels_of(validation)
    thresholds = np.quantile(scores, np.linspace(0, 1, 201))
    right = ((scores >= thresholds[:, None]) == truth).mean(1)
    decisions = score(test) >= thresholds[right.argmax()]
    return {"validation": float(right.max()), "test": float((decisions == labels_of(test)).mean())}


def remembered(score: Score) -> Score:
    """Scores each pair once, however many sets it is in."""
    known: dict[Pair, float] = {}

    def recall(pairs: Sequence[Pair]) -> np.ndarray:
        if new := [pair for pair in pairs if pair not in known]:
            known.update(zip(new, score(new), strict=True))
        return np.array([known[pair] for pair in pairs])

    return recall


def cosine(embed: Embed) -> Score:
    def score(pairs: Sequence[Pair]) -> np.ndarray:
        first, second = (
            torch.tensor(embed([getattr(p, side) for p in pairs])) for side in ("text", "text_pair")
        )
        return functional.cosine_similarity(first, second).numpy()

    return score


def summed_word_vectors() -> Embed:
    model, tokenizer = from_input_embeddings(str(locate(ENGLISH.encoder)))

    def embed(phrases: list[str]) -> np.ndarray:
        inputs = tokenizer(phrases)
        words, real = model.bimpm.encoder.word_vectors(inputs["piece_ids"]), inputs["input_ids"] >= 0
        ids = inputs["input_ids"].clamp(min=0)
        return functional.embedding_bag(ids, words, mode="sum", per_sample_weights=real.float()).numpy()

    return embed


def classifier(kind: str, embed: Embed, train: Sequence[Pair]) -> Score:
    """An SVM or a random forest on both phrases' vectors, reduced to the size of GloVe's smallest."""
    counts = Counter(train)  # a pair that recurs is fitted once, with that weight
    distinct, weights = list(counts), list(counts.values())
    phrases = list(dict.fromkeys(phrase for pair in distinct for phrase in (pair.text, pair.text_pair)))
    reduce = PCA(DIMENSIONS, random_state=0).fit(embed(phrases))

    def features(pairs: Sequence[Pair]) -> np.ndarray:
        return np.hstack(
            [reduce.transform(embed([getattr(p, s) for p in pairs])) for s in ("text", "text_pair")]
        )

    if kind == "SVM":
        svm = SVC(C=10, cache_size=1000).fit(features(distinct), labels_of(distinct), weights)
        return lambda pairs: svm.decision_function(features(pairs))
    forest = RandomForestClassifier(50, random_state=0).fit(features(distinct), labels_of(distinct), weights)
    return lambda pairs: forest.predict_proba(features(pairs))[:, 1]


class Siamese(torch.nn.Module):
    """Mueller and Thyagarajan (2016): exp(-L1 distance) of two LSTM states, fitted by squared error."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder, self.scale = encoder, torch.nn.Parameter(torch.tensor(-3.0))

    def forward(self, pairs: Any, labels: Any = None, domains: Any = None, **words: Any) -> Any:
        states = self.encoder(**words).final.transpose(0, 1).flatten(1)
        similarity = torch.exp(-self.scale.exp() * (states[pairs[:, 0]] - states[pairs[:, 1]]).abs().sum(1))
        return similarity if labels is None else (functional.mse_loss(similarity, labels.float()),)


def siamese(stream: PairStream) -> Score:
    set_seed(0)
    bimpm, tokenizer = from_input_embeddings(str(locate(ENGLISH.encoder)))
    model = Siamese(bimpm.bimpm.encoder)
    train_briefly(model, PairCollator(tokenizer), stream, 2e-3, 64)

    @torch.no_grad()
    def score(pairs: Sequence[Pair]) -> np.ndarray:
        chunks = (pairs[start : start + 256] for start in range(0, len(pairs), 256))
        inputs = (tokenizer([p.text for p in chunk], [p.text_pair for p in chunk]) for chunk in chunks)
        return torch.cat([model.cpu().eval()(**batch) for batch in inputs]).numpy()

    return score


def cross_encoder(stream: PairStream, batch: int) -> Score:
    from sentence_transformers import CrossEncoder

    set_seed(0)
    peer = CrossEncoder(ENGLISH.cross_encoder)
    peer.model.config.problem_type = "multi_label_classification"  # binary cross-entropy on its one logit

    def collate(items: Sequence[tuple[Pair, int]]) -> dict[str, Any]:
        inputs = peer.tokenizer([(p.text, p.text_pair) for p, _ in items], padding=True, return_tensors="pt")
        return {**inputs, "labels": torch.tensor([[float(bool(pair.label))] for pair, _ in items])}

    train_briefly(peer.model, collate, stream, 1e-4, batch)
    return lambda pairs: peer.predict([(p.text, p.text_pair) for p in pairs], show_progress_bar=False)
