"""Running the networks: checkpoints, devices, tiles, and jobs over pictures and files."""
