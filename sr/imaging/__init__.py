"""Arithmetic on pictures, as float tensors (N, C, H, W) in [0, 1]: resampling, degrading, the DCT and metrics."""
