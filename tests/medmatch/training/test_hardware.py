"""Hardware that the tests lack. Each stand-in does what the library's source shows that it does."""

from types import SimpleNamespace

import pytest
import torch
from accelerate.utils.deepspeed import DummyOptim
from torch.nn import functional
from transformers import TrainingArguments

from medmatch.models.pipelines import phrase_matching, slot_filling
from modeling_dabimpm import building
from modeling_tspmn import TSPMNForTermMatching, TSPMNProcessor, layers_tspmn
from modeling_tspmn.building import from_encoder
from modeling_tspmn.trainer import TSPMNTrainer
from tests import tiny
from tests.conftest import ROOT

STORED = ROOT / "tests" / "stored" / "v1"
ONEBIT_ADAM = {"optimizer": {"type": "OneBitAdam", "params": {"freeze_step": 2}}}


def tspmn_and_batch(encoder, **settings):
    torch.manual_seed(0)
    model, tokenizer = from_encoder(TSPMNForTermMatching, encoder, **settings)
    batch = TSPMNProcessor.from_config(tokenizer, model.config)(["so hot at night", "queasy"], ["fever"])
    return model.train(), {**batch, "labels": torch.tensor([1.0, 0.0])}


@pytest.mark.parametrize(
    ("open_pipeline", "name"), [(slot_filling, "tspmn-late"), (phrase_matching, "dabimpm")]
)
def test_a_pipeline_goes_to_its_device_among_several_processes(open_pipeline, name, monkeypatch):
    alone = open_pipeline(STORED / name, "cpu")
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    launched = type(alone)(alone.model, alone.tokenizer, device="meta")
    assert (launched.device.type, launched.model.device.type) == ("meta", "meta")


@pytest.mark.parametrize("layout", ["late", "joint"])
def test_frozen_layers_train_with_dropout_where_fused_attention_refuses_it(layout, tmp_path, monkeypatch):
    model, batch = tspmn_and_batch(tiny.make_encoder(tmp_path, dropout=0.3), layout=layout)
    model.tspmn.freeze(1)
    fused = functional.scaled_dot_product_attention

    def as_on_mps(*inputs, dropout_p, **settings):
        if dropout_p and not any(tensor.requires_grad for tensor in inputs):
            raise NotImplementedError("scaled_dot_product_attention for MPS does not support dropout.")
        return fused(*inputs, dropout_p=dropout_p, **settings)

    def logits():
        torch.manual_seed(1)
        return model(**batch).logits

    expected = logits()
    monkeypatch.setattr(functional, "scaled_dot_product_attention", as_on_mps)
    with pytest.raises(NotImplementedError):
        logits()
    assert torch.device("mps").type in layers_tspmn.DEVICES_WITHOUT_FUSED_DROPOUT
    monkeypatch.setattr(layers_tspmn, "DEVICES_WITHOUT_FUSED_DROPOUT", ("cpu",))
    torch.testing.assert_close(logits(), expected)


@pytest.mark.parametrize("autocast", [True, False])
def test_dabimpm_has_finite_scores_and_gradients_in_fp16(encoder, autocast, monkeypatch):
    torch.manual_seed(0)
    model, tokenizer = building.from_transformer(encoder, hidden_size=8, perspectives=3, dropout=0.0)
    batch = {**tokenizer(["liver failure at night", "pain"], ["cyst", "renal stone"])}
    expected = model(**batch).logits
    model = model if autocast else model.half()
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # its LSTM has no fp16 on most CPUs
    with torch.autocast("cpu", torch.float16, enabled=autocast):
        output = model(**batch, labels=torch.tensor([1, 0]))
    output.loss.backward()
    torch.testing.assert_close(output.logits.float(), expected, atol=0.02, rtol=0)
    gradients = [weight.grad for weight in model.bimpm.parameters()]
    assert all(gradient.isfinite().all() for gradient in gradients)


class OneBitAdam(torch.optim.Optimizer):
    """DeepSpeed's update: after the warm-up the variance is frozen, and the momentum is only a sign."""

    def __init__(self, groups):
        super().__init__(groups, {"lr": 1e-4})

    @torch.no_grad()
    def step(self, closure=None):
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                zeros = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
                state = self.state.setdefault(weight, {"step": 0, **zeros})
                state["step"] += 1
                momentum = state["exp_avg"].lerp_(weight.grad, 0.1)
                if state["step"] <= ONEBIT_ADAM["optimizer"]["params"]["freeze_step"]:
                    state["exp_avg_sq"].lerp_(weight.grad.square(), 0.001)
                else:
                    signs = torch.where(momentum < 0, -1.0, 1.0) * group.get("exp_avg_mask", 1)
                    momentum.copy_(signs * momentum.square().mean().sqrt())
                weight -= group["lr"] * momentum / (state["exp_avg_sq"].sqrt() + 1e-8)


@pytest.mark.parametrize("masked", [True, False])
def test_one_bit_adam_leaves_unused_positions_alone(encoder, tmp_path, monkeypatch, masked):
    model, batch = tspmn_and_batch(encoder)
    positions = model.tspmn.encoder.embeddings.position_embeddings.weight
    before = positions.detach().clone()
    args = TrainingArguments(tmp_path, max_steps=3, weight_decay=0, use_cpu=True, save_strategy="no")
    trainer = TSPMNTrainer(model, args, lambda rows: batch, [{}] * 8)
    with monkeypatch.context() as deepspeed:  # the steps of Trainer's `_prepare_for_training`
        plugin = SimpleNamespace(deepspeed_config=ONEBIT_ADAM if masked else {})
        deepspeed.setattr(type(trainer.accelerator.state), "deepspeed_plugin", plugin)
        trainer.optimizer = DummyOptim(list(model.parameters()))
        trainer.optimizer = OneBitAdam(trainer.create_optimizer().params)
    trainer.train()
    assert not positions[0].equal(before[0])
    assert positions[50].equal(before[50]) == masked
