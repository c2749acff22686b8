"""Running models on pictures: tiles, progress, and jobs over many files."""
