"""Measurements of SR Lab, and the commands that write their tables into the docs."""

from sr.tuning import tune_process

tune_process()
