"""The entry point of `python -m training.ablate`, which runs a paper's ablation."""

import sys

from sr.tuning import tune_process

if __name__ == "__main__":
    tune_process()  # this must come before torch is imported
    from .command import ablate

    sys.exit(ablate())
