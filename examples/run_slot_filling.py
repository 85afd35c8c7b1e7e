"""Fine-tune a TSPMN for slot filling.

It takes the flags of `medmatch train slots`, and runs the same recipe on each process:

    accelerate launch examples/run_slot_filling.py --dataset_name msl --data_dir msl --output_dir runs/msl
"""

import sys

from medmatch.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", "slots", *sys.argv[1:]]))
