"""Pre-train a TSPMN. With no arguments it runs briefly on HPO's phrases.

It takes the flags of `medmatch pretrain`, and runs the same recipe on each process:

    accelerate launch examples/run_pretrain.py --train_file corpus.jsonl --dictionary terms.txt \\
        --output_dir runs/pretrained

With `--corpus_dir corpus` it trains as the ready TSPMN was trained: see docs/ready.md.
"""

import sys

from medmatch.cli import main

if __name__ == "__main__":
    sys.exit(main(["pretrain", *(sys.argv[1:] or ["--output_dir", "runs/pretrained"])]))
