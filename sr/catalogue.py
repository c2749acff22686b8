"""The models that come with SR Lab, by name. Light enough for `sr --help`."""

DEFAULT_MODEL = "photo"
NETWORKS = {
    "photo": "photos, JPEGs and scans",
    "quick": "the same, ten times as fast and a little softer",
    "schn-nf": "blurred, with no noise",
    "schn-an": "blurred and noisy",
    "freqnet": "clean and sharp",
}
BASELINES = ("bicubic", "bilinear", "lanczos")
