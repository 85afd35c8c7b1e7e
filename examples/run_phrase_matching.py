"""Train a DA-BiMPM for phrase matching.

It takes the flags of `medmatch train pairs`, and runs the same recipe on each process:

    accelerate launch examples/run_phrase_matching.py --train_file pairs.csv --output_dir runs/pairs
"""

import sys

from medmatch.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "pairs", *sys.argv[1:]]))
