"""Train or fine-tune SR Lab's networks.

This folder is `training` in a checkout and `sr.training` when it is installed, so its modules import each other only
by relative imports.
"""
