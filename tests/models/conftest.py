import pytest
import torch
import torch.nn.functional as F
from torch import nn


class Small(nn.Module):
    """A ×2 network that is not linear, and so has one range of values in which it works."""

    def __init__(self, channels=3):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Conv2d(channels, 4 * channels, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, image):
        return F.interpolate(image.clamp(0, 1), scale_factor=2) + 0.1 * self.body(image)


@pytest.fixture
def small():
    return Small
