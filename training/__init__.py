"""Training for both networks, from a folder of photographs: `python -m training --help`."""
