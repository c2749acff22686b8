"""Random numbers that follow from where a run is, so that a resumed run meets the same."""

import numpy as np
import torch


def reseed(*numbers: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence([len(numbers), *numbers]).generate_state(1)[0]))
