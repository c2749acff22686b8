"""The page, with a guest that takes its time and notes each call: python slow_server.py LOG"""

import sys
import time
from pathlib import Path

import torch.nn.functional as F


def slow(image):
    return F.interpolate(image, scale_factor=4, mode="bilinear") * 0.95


def slow_and_noted(image):
    with Path(sys.argv[1]).open("a") as log:
        log.write(".")
    time.sleep(0.12)
    return slow(image)


if __name__ == "__main__":
    import sr

    sr.serve(models={"slow": slow_and_noted})
