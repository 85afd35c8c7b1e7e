import numpy as np
import pytest
import torch

from modeling_tspmn import TSPMNForTermMatching, TSPMNProcessor
from modeling_tspmn.building import from_encoder
from modeling_tspmn.scoring_tspmn import Scorer
from modeling_tspmn.status_tspmn import DECAY, FEATURES, SHARPNESS, WordStatusHead, mean_of_windows

TEXTS = ["no fever, " * 6 + "but i do have cough " * 4, "queasy"]
TERMS = ["fever", "cough", "chest pain"]


@torch.no_grad()
def test_word_statuses_equal_plain_loops_over_each_words_own_turn():
    torch.manual_seed(0)
    head, states, support = WordStatusHead(5), torch.randn(2, 7, 5), torch.rand(1, 7)
    words, turns = (
        [False, False, True, True, True, False, True],
        {2: [1, 2, 3, 4], 3: [1, 2, 3, 4], 4: [1, 2, 3, 4], 6: [5, 6]},
    )
    support[0, [0, 1, 5]] = -1
    itself, before, after, role = head.dense(head.norm(states[1])).split(FEATURES, dim=1)

    def mean(part, word, others):
        weights = [DECAY ** abs(other - word) for other in others]
        return sum(weight * part[other] / sum(weights) for weight, other in zip(weights, others, strict=True))

    expected = 0
    for word, turn in turns.items():
        features = itself[word] + role[turn[0]]
        features += mean(before, word, [n for n in turn if n < word]) + mean(
            after, word, [n for n in turn if n > word]
        )
        expected += (SHARPNESS * support[0]).softmax(0)[word] * head.output(
            torch.nn.functional.gelu(features)
        )
    torch.testing.assert_close(
        head(states, torch.tensor([words] * 2), support, torch.tensor([1]))[0], expected
    )


def test_a_window_without_the_term_has_no_say_in_its_status():
    statuses = torch.tensor([[2.0, 0, 0], [0, 0, 7], [0, 9, 0], [0, 4, 0]])
    logits = torch.tensor([[0.0, 30], [0, -500], [0, -30], [0, 30]])
    merged = mean_of_windows(statuses, logits, torch.tensor([0, 1, 0, 0]))
    torch.testing.assert_close(merged, torch.tensor([[1.0, 2, 0], [0, 0, 7]]))


@pytest.mark.parametrize("layout", ["late", "joint"])
@pytest.mark.parametrize("reads_evidence", [True, False])
def test_prediction_merges_windows_as_training_does(encoder, layout, reads_evidence):
    settings = {"predicts_status": True, "status_reads_evidence": reads_evidence, "terms_per_sequence": 2}
    model, tokenizer = from_encoder(TSPMNForTermMatching, encoder, layout=layout, window=12, **settings)
    model.eval().matching_head.trained.fill_(1)
    processor = TSPMNProcessor.from_config(tokenizer, model.config)
    trained_on = model(**processor(TEXTS, TERMS)).status_logits.detach().numpy()
    names = processor.encode_names([{"term": term} for term in TERMS])
    votes = np.concatenate(
        [own.status_votes for own in Scorer(model, processor)(TEXTS, [names] * 2, batch_size=3)]
    )
    found, expected = (own / np.linalg.norm(own, axis=1, keepdims=True) for own in (votes, trained_on))
    assert found == pytest.approx(expected, abs=1e-3)
