"""The entry point of `python -m training`, which is the same as `sr train`."""

import sys

from sr.tuning import tune_process

if __name__ == "__main__":
    tune_process()  # this must come before torch is imported
    from .command import main

    sys.exit(main(program="python -m training"))
