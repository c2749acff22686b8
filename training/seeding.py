"""Seed torch from where a run is, so that a resumed run draws the same random numbers."""

import numpy as np
import torch


def reseed(*numbers: int) -> None:
    """Seed torch's generators from several numbers at once."""
    # The length is mixed in because NumPy gives (1,) and (1, 0) the same state.
    sequence = np.random.SeedSequence([len(numbers), *numbers])
    torch.manual_seed(int(sequence.generate_state(1)[0]))
