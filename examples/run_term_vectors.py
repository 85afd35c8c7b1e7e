"""Train term vectors. It takes the flags of `medmatch train vectors`, and runs that recipe on each process:

accelerate launch examples/run_term_vectors.py --knowledge_dir knowledge --output_dir runs/vectors
"""

import sys

from medmatch.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "vectors", *(sys.argv[1:] or ["--output_dir", "runs/vectors"])]))
