"""The page, with a model that takes its time and notes each call: python slow_server.py LOG

While a file called `hold` lies beside the log, each call waits.
"""

import sys
import time
from pathlib import Path

import torch.nn.functional as F


def slow(image):
    return F.interpolate(image, scale_factor=4, mode="bilinear") * 0.98


def slow_and_noted(image):
    log = Path(sys.argv[1])
    with log.open("a") as file:
        file.write(".")
    time.sleep(0.05)
    while log.with_name("hold").exists():
        time.sleep(0.01)
    return slow(image)


if __name__ == "__main__":
    import sr

    sr.serve(models={"slow": slow_and_noted})
