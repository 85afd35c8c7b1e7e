from functools import partial

import pytest
import torch
from torch.nn import functional
from transformers import AutoTokenizer

from medmatch.training.vectors.vocabulary import build_tokenizer
from modeling_dabimpm import (
    DABiMPMConfig,
    DABiMPMForPhraseMatching,
    DABiMPMModel,
    PhraseMatchingPipeline,
    building,
)
from modeling_dabimpm.encoders_dabimpm import BiLSTM
from modeling_dabimpm.matching_dabimpm import Matcher, PhraseStates

FIRST = ["liver failure", "pain", "heart cyst of the skin", "肚子疼", "pain"]
SECOND = ["failure hepatic at night", "renal stone", "cyst", "腹痛 ☃", "zzzq"]
LABELS, DOMAINS = torch.tensor([1, 0, 1, -100, 0]), torch.tensor([0, 0, 0, 1, 1])


def from_term_vectors(encoder, **settings):
    backend = build_tokenizer([(" ".join(FIRST + SECOND), True)], [])
    return building.from_term_vectors(backend, torch.randn(backend.get_vocab_size(), 6) / 3, **settings)


@pytest.fixture(
    params=[
        from_term_vectors,
        building.from_input_embeddings,
        building.from_transformer,
        partial(building.from_transformer, cross=True),
    ]
)
def built(request, encoder):
    torch.manual_seed(0)
    model, tokenizer = request.param(encoder, hidden_size=8, perspectives=3, dropout=0.0)
    return model.eval(), tokenizer


def random_phrases(lengths):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return PhraseStates(
        torch.randn(2, *mask.shape, 6) * mask[..., None], mask, torch.randn(2, len(lengths), 6)
    )


def plain_matching(state, others, final, weights):
    """One state against one phrase in one direction, straight from the definitions."""

    def match(other, rows):
        return torch.stack([functional.cosine_similarity(row * state, row * other, 0) for row in rows])

    cosines = [functional.cosine_similarity(state, other, 0) for other in others]
    mean = sum(cosine * other for cosine, other in zip(cosines, others, strict=True)) / sum(cosines)
    return [
        match(final, weights[0]),
        torch.stack([match(other, weights[1]) for other in others]).amax(0),
        match(mean, weights[2]),
        match(others[cosines.index(max(cosines))], weights[3]),
    ]


def test_all_four_strategies_equal_plain_loops_in_both_directions():
    torch.manual_seed(0)
    matcher, sides = Matcher(6, 3), (random_phrases([4, 1, 2]), random_phrases([2, 5, 1]))
    torch.nn.init.normal_(matcher.weights)
    for vectors, (own, other) in zip(matcher(*sides), (sides, sides[::-1]), strict=True):
        for pair, place in own.mask.nonzero().tolist():
            expected = [
                plain_matching(
                    own.states[d, pair, place],
                    other.states[d, pair, other.mask[pair]],
                    other.final[d, pair],
                    matcher.weights[:, d],
                )
                for d in (0, 1)
            ]
            torch.testing.assert_close(
                vectors[pair, place], torch.cat(expected[0] + expected[1]), atol=1e-4, rtol=0
            )


def test_the_bilstm_never_reads_padding():
    lstm, inputs, lengths = BiLSTM(4, 3), torch.randn(3, 5, 4), [5, 1, 3]
    read = lstm(inputs, torch.arange(5) < torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        ahead, back = lstm.forwards(inputs[row, :length])[0], lstm.backwards(inputs[row, :length].flip(0))[0]
        torch.testing.assert_close(read.states[:, row, :length], torch.stack([ahead, back.flip(0)]))
        torch.testing.assert_close(read.final[:, row], torch.stack([ahead[-1], back[-1]]))


def test_a_cross_encoder_reads_what_its_transformer_reads_of_each_pair(encoder):
    model, tokenizer = building.from_transformer(encoder, cross=True)
    cross, plain = model.eval().bimpm.encoder, AutoTokenizer.from_pretrained(encoder)
    swapped = torch.tensor([False, True, True, False, False])
    p, q, _ = cross.read(cross(**tokenizer(FIRST)), cross(**tokenizer(SECOND)), swapped)
    for row, texts in enumerate(zip(FIRST, SECOND, strict=True)):
        order = -1 if swapped[row] else 1
        first, second = (plain(text)["input_ids"] for text in texts[::order])
        segments = torch.tensor([[0] * len(first) + [1] * len(second[1:])])
        expected = cross.transformer(torch.tensor([first + second[1:]]), token_type_ids=segments)[0][0]
        a, b = (torch.cat([*side.states[:, row, side.mask[row]]], dim=1) for side in (p, q)[::order])
        torch.testing.assert_close(torch.cat([a, b[1:]]), expected, atol=1e-5, rtol=0)


def test_alone_equals_batched_and_order_does_not_matter(built):
    model, tokenizer = built
    alone = torch.cat([model(**tokenizer(a, b)).logits for a, b in zip(FIRST, SECOND, strict=True)])
    torch.testing.assert_close(model(**tokenizer(FIRST, SECOND)).logits, alone, atol=1e-5, rtol=0)
    torch.testing.assert_close(model(**tokenizer(SECOND, FIRST)).logits, alone, atol=1e-5, rtol=0)


def test_features_descend_equation_8_and_the_discriminator_ascends_it(built):
    model, tokenizer = built
    inputs = tokenizer(FIRST, SECOND)
    output = model(**inputs, labels=LABELS, domains=DOMAINS, adaptation="adversarial", adaptation_weight=0.5)
    features = model.bimpm(**inputs).features
    matching = functional.cross_entropy(model.predict(features), LABELS)
    by_pair = functional.cross_entropy(model.discriminator(features), DOMAINS, reduction="none")
    equation_8 = matching - 0.5 * (by_pair[:3].mean() + by_pair[3:].mean())
    torch.testing.assert_close(output.losses["joint"], equation_8)
    for module, sign in ((model.bimpm.matcher, 1), (model.predictor, 1), (model.discriminator, -1)):
        weights = list(module.parameters())
        found, expected = (
            torch.autograd.grad(loss, weights, retain_graph=True) for loss in (output.loss, sign * equation_8)
        )
        torch.testing.assert_close(found, expected)
        assert found[0].abs().sum() > 0


def test_mmd_is_the_squared_distance_of_the_domains_means(built):
    model, tokenizer = built
    output = model(**tokenizer(FIRST, SECOND), labels=LABELS, domains=DOMAINS, adaptation="mmd")
    hidden = model.predictor.hidden(output.features)
    torch.testing.assert_close(output.losses["mmd"], torch.dist(hidden[:3].mean(0), hidden[3:].mean(0)) ** 2)


@pytest.mark.parametrize("adaptation", ["adversarial", "mmd"])
def test_one_domain_without_labels_has_a_finite_loss_and_gradient(built, adaptation):
    model, tokenizer = built
    inputs = tokenizer(["", *FIRST[1:]], SECOND)
    loss = model(
        **inputs, labels=torch.full([5], -100), domains=torch.ones(5).long(), adaptation=adaptation
    ).loss
    loss.backward()
    assert loss.isfinite()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)


def test_every_tensor_survives_a_round_trip_and_a_missing_head_is_an_error(built, tmp_path):
    model, tokenizer = built
    model.predictor.trained.fill_(1)
    model.save_pretrained(tmp_path / "whole")
    loaded = DABiMPMForPhraseMatching.from_pretrained(tmp_path / "whole")
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    DABiMPMModel.from_pretrained(tmp_path / "whole").save_pretrained(tmp_path / "base")
    with pytest.raises(ValueError, match=r"untrained.*medmatch train pairs"):
        PhraseMatchingPipeline(DABiMPMForPhraseMatching.from_pretrained(tmp_path / "base"), tokenizer)(
            [("a", "b")]
        )


def test_a_word_that_the_vectors_lack_is_the_mean_of_its_known_parts():
    model, tokenizer = building.from_word_vectors(["head", "ache", "toe"], torch.randn(3, 4))
    head, ache, headache = model.bimpm.encoder.word_vectors(tokenizer("head ache HEADACHE")["piece_ids"])
    torch.testing.assert_close(headache, (head + ache) / 2)
    assert not torch.allclose(head, ache)


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="format version 4"):
        DABiMPMConfig(format_version=4)


def test_the_tokenizer_never_pads_on_the_left_and_the_model_refuses_it(built):
    model, tokenizer = built
    inputs = tokenizer(FIRST, SECOND)
    tokenizer.padding_side = "left"
    assert tokenizer(FIRST, SECOND, padding_side="left")["input_ids"].equal(inputs["input_ids"])
    with pytest.raises(ValueError, match="padded on the right"):
        model(**{**inputs, "input_ids": inputs["input_ids"].flip(1)})
