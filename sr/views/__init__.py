"""Data from `sr.analysis` as pictures. Each figure has a title, a scale with units, and a line on how to read it."""
