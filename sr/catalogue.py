"""The models that come with SR Lab, by name. Light enough for `sr --help`."""

DEFAULT_MODEL = "photo"
NETWORKS = {
    "photo": "real files: photographs, JPEGs, scans",
    "schn-nf": "blurred pictures without noise",
    "schn-an": "blurred and noisy pictures",
    "freqnet": "clean, sharp pictures",
}
BASELINES = ("bicubic", "bilinear", "lanczos")
