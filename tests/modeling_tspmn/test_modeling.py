import math

import pytest
import torch
from transformers import AutoConfig, AutoModel

from modeling_tspmn import TSPMNConfig, TSPMNForPreTraining, TSPMNForTermMatching, TSPMNModel, TSPMNProcessor
from modeling_tspmn.building import from_encoder
from modeling_tspmn.layers_tspmn import blocks_of
from modeling_tspmn.losses_tspmn import matching_loss
from modeling_tspmn.modeling_tspmn import best_windows
from tests import tiny

TEXTS = ["temples throb since monday", "queasy", "肚子疼, please help doctor"]
TERMS = ["headache", "liver failure at night", "腹痛", "cough", "chest pain"]


@pytest.fixture(scope="module", params=["bert", "xlm-roberta", "distilbert"])
def backbone(request, tmp_path_factory):
    return tiny.make_encoder(tmp_path_factory.mktemp("encoder"), request.param, layers=4)


def build(backbone, model_class=TSPMNForTermMatching, **settings):
    model, tokenizer = from_encoder(model_class, backbone, terms_per_sequence=2, **settings)
    return model.eval(), TSPMNProcessor.from_config(tokenizer, model.config)


def embeddings(encoder, ids, positions, segments):
    inputs = {"input_ids": torch.tensor([ids]), "position_ids": torch.tensor([positions])}
    if encoder.config.model_type != "distilbert":
        inputs["token_type_ids"] = torch.tensor([segments]).clamp(max=encoder.config.type_vocab_size - 1)
    return encoder.embeddings(**inputs)


def plain_late(model, processor, text, term):
    """One text and one term as one sequence, through the encoder's own layers under a mask."""
    config, encoder = model.config, model.tspmn.encoder
    text_ids = processor.pack_windows(processor.split([text])[0])["input_ids"][0].tolist()
    (term_ids,) = processor.encode_terms([term])
    n, m, far = len(text_ids), len(term_ids), config.max_positions - 32
    positions = [config.first_position + p for p in [*range(n), *range(far, far + m)]]
    states = embeddings(encoder, [*text_ids, *term_ids], positions, [0] * n + [1] * m)
    for depth, block in enumerate(blocks_of(encoder)):
        mask = torch.zeros(1, 1, n + m, n + m)
        mask[..., :n, n:] = -1e30
        mask[..., n:, :n] = -1e30 if depth < config.lower_layers else 0
        states = block(states, mask)
    return states[0, -1]


@pytest.mark.parametrize("lower_layers", [0, 2, 3])
def test_late_equals_the_plain_masked_forward_pass_in_states_and_gradients(backbone, lower_layers):
    model, processor = build(backbone, lower_layers=lower_layers)
    fast = model.tspmn(**processor(TEXTS, TERMS)).term_states
    plain = torch.stack([plain_late(model, processor, text, term) for text in TEXTS for term in TERMS])
    torch.testing.assert_close(fast, plain, atol=2e-5, rtol=1e-4)
    weights, direction = list(model.tspmn.parameters()), torch.randn_like(fast)
    gradients = [torch.autograd.grad((states * direction).sum(), weights) for states in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-3)


def test_joint_equals_the_encoder_on_the_papers_sequence(backbone):
    model, processor = build(backbone, layout="joint")
    inputs = processor(TEXTS, TERMS)
    arguments = {"input_ids": inputs["input_ids"], "attention_mask": inputs["attention_mask"]}
    if model.config.encoder_config.model_type == "bert":
        arguments["token_type_ids"] = inputs["token_type_ids"]
    plain = model.tspmn.encoder(**arguments).last_hidden_state[
        inputs["input_ids"] == model.config.eot_token_id
    ]
    torch.testing.assert_close(model.tspmn(**inputs).term_states, plain, atol=2e-5, rtol=1e-4)


def test_joint_sequence_is_terms_then_turns(encoder):
    _, processor = build(encoder, layout="joint")
    dialogue = [{"role": "doctor", "content": "any fever"}, {"role": "patient", "content": "no"}]
    inputs = processor(dialogue, ["fever", "chest pain"])
    tokens = processor.tokenizer.convert_ids_to_tokens(inputs["input_ids"][0])
    assert " ".join(tokens) == "[CLS] fever [EOT] chest pain [EOT] [SEP] [D] any fever [P] no [SEP]"
    assert inputs["token_type_ids"][0].tolist() == [0] * 7 + [1] * 6


def test_without_terms_the_base_model_is_the_plain_encoder(backbone):
    model, processor = build(backbone)
    inputs = processor.tokenizer(TEXTS, padding=True, return_tensors="pt", return_token_type_ids=False)
    expected = (
        AutoModel.from_pretrained(backbone)(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
    )
    torch.testing.assert_close(model.tspmn(**inputs).last_hidden_state, expected, atol=2e-5, rtol=1e-4)


def test_similarity_is_the_mean_best_cosine_of_a_terms_tokens(encoder):
    model, processor = build(encoder, lower_layers=0)
    inputs = processor(TEXTS[:1], TERMS)
    states = model.tspmn.encode_terms(inputs["term_ids"], inputs["term_mask"]).split(
        inputs["term_mask"].sum(1).tolist()
    )
    ids = inputs["input_ids"][0].tolist()
    words = embeddings(model.tspmn.encoder, ids, list(range(len(ids))), [0] * len(ids))[0, 2:-1]
    best = [
        [max(torch.cosine_similarity(token, word, 0) for word in words) for token in term[:-1]]
        for term in states
    ]
    torch.testing.assert_close(model.tspmn(**inputs).similarity, torch.stack([sum(b) / len(b) for b in best]))


def test_pruning_zeroes_dissimilar_terms_and_leaves_the_others_alone(encoder):
    model, processor = build(encoder, similarity=True)
    inputs = processor(TEXTS, TERMS)
    whole, similarity = model(**inputs).logits.softmax(1)[:, 1], model.tspmn(**inputs).similarity
    for least in (*similarity.tolist(), 2.0):  # on the way, the longest term loses all its pairs
        model.config.min_similarity = least
        scores = model(**inputs).logits.softmax(1)[:, 1]
        torch.testing.assert_close(scores, whole * (similarity >= least), atol=0, rtol=1e-4)


def test_a_term_that_no_text_asks_about_changes_nothing(encoder):
    model, processor = build(encoder)
    inputs = processor(TEXTS, TERMS)
    whole = model.tspmn(**inputs).term_states.reshape(len(TEXTS), len(TERMS), -1)
    inputs["candidates"] = inputs["candidates"].masked_fill(inputs["candidates"] == 1, -1)
    torch.testing.assert_close(model.tspmn(**inputs).term_states, whole[:, [0, 2, 3, 4]].flatten(0, 1))


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_bf16_stays_close_to_fp32(encoder, layout):
    model, processor = build(encoder, layout=layout, similarity=True)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    inputs = processor(TEXTS, TERMS).to(device)
    expected = model.to(device)(**inputs).logits
    with torch.autocast(device, torch.bfloat16):
        mixed = model(**inputs).logits
    for logits in (mixed, model.to(torch.bfloat16)(**inputs).logits):
        torch.testing.assert_close(logits.float(), expected, atol=0.25, rtol=0)


def test_matching_loss_is_equation_4():
    logits, labels = torch.tensor([[0.2, 1.0], [2.0, -1.0], [0.0, 0.5]]), torch.tensor([1.0, 0.0, 0.3])
    total = 0.0
    for (false, true), label in zip(logits.tolist(), labels.tolist(), strict=True):
        p = math.exp(true) / (math.exp(true) + math.exp(false))
        total -= label * math.log(p) + (1 - label) * math.log(1 - p)
    assert matching_loss(logits, labels).item() == pytest.approx(total / 3)


def test_windows_merge_by_their_best_margin():
    logits = torch.tensor([[0.0, 1.0], [0.0, 5.0], [0.0, 3.0], [9.0, 6.0], [0.0, -2.0]])
    assert best_windows(logits, torch.tensor([0, 1, 0, 1, 2])).tolist() == [2, 1, 4]


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_pretraining_loss_is_equation_6_and_finite_with_nothing_masked(encoder, layout):
    model, processor = build(encoder, TSPMNForPreTraining, layout=layout)
    inputs, labels = processor(TEXTS, TERMS[:2]), torch.tensor([1.0, 0, 0, 0, 0, 1])
    hidden = torch.full_like(inputs["input_ids"], -100)
    unmasked = model(**inputs, labels=labels, token_labels=hidden)
    assert unmasked.loss.item() == pytest.approx(0.9 * unmasked.losses["ctd"].item())
    hidden[1, 2] = 7
    output = model(**inputs, labels=labels, token_labels=hidden, ctd_weight=0.7)
    assert output.losses["mmtm"] > 0
    torch.testing.assert_close(output.loss, 0.7 * output.losses["ctd"] + 0.3 * output.losses["mmtm"])


@pytest.mark.parametrize("model_class", [TSPMNForTermMatching, TSPMNForPreTraining])
def test_every_tensor_survives_a_round_trip(backbone, model_class, tmp_path):
    model, _ = build(backbone, model_class, predicts_status=True)
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(
        model_class.from_pretrained(tmp_path).state_dict(), model.state_dict(), atol=0, rtol=0
    )
    torch.testing.assert_close(
        TSPMNModel.from_pretrained(tmp_path).state_dict(), model.tspmn.state_dict(), atol=0, rtol=0
    )


def test_other_encoders_are_refused_by_name():
    with pytest.raises(ValueError, match=r"BERT-family.*got gpt2"):
        TSPMNConfig(AutoConfig.for_model("gpt2"))


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="format version 5"):
        TSPMNConfig(format_version=5)


def left_padded(inputs):
    """Move the padding of each row, of texts and of terms, to its start."""
    moved = dict(inputs)
    for mask, names in (
        ("attention_mask", ("input_ids", "token_type_ids", "word_mask")),
        ("term_mask", ("term_ids",)),
    ):
        for name in {mask, *names} & set(inputs):
            moved[name] = inputs[name].gather(1, inputs[mask].argsort(dim=1, stable=True))
    return moved


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_left_padding_changes_no_score(backbone, layout):
    model, processor = build(
        backbone, layout=layout, similarity=True, predicts_status=True, status_reads_evidence=True
    )
    for weight in model.word_status_head.parameters():
        torch.nn.init.normal_(weight)
    inputs = processor(TEXTS, TERMS)
    right, left = model(**inputs), model(**left_padded(inputs))
    torch.testing.assert_close(left.logits, right.logits, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(left.status_logits, right.status_logits, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(left.support[left.support > -1], right.support[right.support > -1])


@pytest.mark.parametrize("side", ["left", "right"])
def test_as_a_plain_encoder_its_states_lie_where_their_tokens_do(backbone, side):
    model, processor = build(backbone)
    tokenize = processor.tokenizer
    inputs = tokenize(TEXTS, padding="max_length", max_length=30, padding_side=side, return_tensors="pt")
    states = model.tspmn(**inputs).last_hidden_state
    for text, row, mask in zip(TEXTS, states, inputs["attention_mask"].bool(), strict=True):
        alone = model.tspmn.encoder(**tokenize(text, return_tensors="pt")).last_hidden_state[0]
        torch.testing.assert_close(row[mask], alone, atol=1e-4, rtol=1e-4)
