"""Data from `sr.analysis` as figures. A figure is a description, which the page lays out and `drawing` draws."""
