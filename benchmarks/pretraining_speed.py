"""Whether the data side of pre-training keeps up: dictionary matching, and batches against steps."""

from __future__ import annotations

from functools import partial
from itertools import islice
from typing import Any

import torch

from benchmarks.harness import parser, print_table, rate
from medmatch.files.layout import Layout
from medmatch.languages import prevailing
from medmatch.training.corpus import CorpusCounts, load_dictionary, read_texts
from medmatch.training.options import EncoderOptions
from medmatch.training.tspmn import starting_checkpoint, starting_model
from modeling_tspmn import TSPMNForPreTraining
from modeling_tspmn.collators import PreTrainingCollator
from modeling_tspmn.sampling import CorpusStream, TermSampler
from modeling_tspmn.texts_tspmn import turns_of

TEXTS, BATCH, STEPS = 20_000, 16, 2


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--layers", type=int, default=4)
    flags.add_argument("--device", default="cpu")
    given = flags.parse_args()
    read = partial(read_texts, str(given.data / "dialogues_zh" / "corpus.jsonl.gz"), Layout())
    dictionary = load_dictionary(sorted(map(str, (given.data / "dictionaries").iterdir())))
    texts = list(islice(read(), TEXTS))
    turns = [content for text in texts for _, content in turns_of(text)]
    megabytes = sum(len(turn.encode()) for turn in turns) / len(turns) / 1e6
    matching = megabytes * rate(lambda own: [dictionary.find(turn) for turn in own], turns, 3)

    options = EncoderOptions(num_layers=given.layers, frozen_layers=0, window=112)
    start = starting_checkpoint(options, prevailing(texts), to_fine_tune=False)
    model, processor = starting_model(TSPMNForPreTraining, start, options, texts)
    sampler = TermSampler(processor, dictionary, CorpusCounts.of(texts, dictionary, 4, "corpus").frequencies)
    collate, stream = PreTrainingCollator(processor, sampler), iter(CorpusStream(read, dictionary, 4, 0))
    optimizer = torch.optim.AdamW(model.to(given.device).train().parameters(), fused=True)

    def prepare(numbers: Any) -> list[Any]:
        return [collate(list(islice(stream, BATCH))) for _ in numbers]

    def consume(batches: Any) -> None:
        for batch in batches:
            loss = model(**{name: value.to(given.device) for name, value in batch.items()}).loss
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            loss.item()  # waits for the device

    batches = prepare(range(STEPS))
    tokens, steps = (
        sum(int(batch["attention_mask"].sum()) for batch in batches) / STEPS,
        rate(consume, batches),
    )
    rows = [
        [f"MB a second matched against {len(dictionary.names):,} terms", matching],
        [f"batches of {BATCH} prepared a second", rate(prepare, range(200))],
        [f"steps a second, {given.layers} layers on {given.device}", steps],
        ["tokens of text a second", steps * tokens],
    ]
    print_table(f"Pre-training, {torch.get_num_threads()} threads", ["", "rate"], rows)


if __name__ == "__main__":
    main()
