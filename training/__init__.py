"""Training SR Lab's networks on a folder of photographs. It is only ever run as a program, so it tunes the process."""

from sr.tuning import tune_process

tune_process()
