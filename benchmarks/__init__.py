"""Measurements of SR Lab, and the commands that write their tables into the docs."""
