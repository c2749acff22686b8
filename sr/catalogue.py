"""The models that come with SR Lab, by name. Light enough for `sr --help`."""

DEFAULT_MODEL = "photo"
QUICK_MODEL = "quick"  # what `fast` means for the default model, and what anchors a guest
MERGING_MODEL = "freqnet"
NETWORKS = {
    "photo": "photos, JPEGs, scans and screenshots",
    "quick": "as photo, far faster and a little softer",
    "schn-nf": "blurred pictures with no noise",
    "schn-an": "blurred and noisy pictures",
    "freqnet": "clean, sharp photographs",
}
BASELINES = {
    "bicubic": "no network: the usual smooth enlargement",
    "bilinear": "no network: softer than bicubic",
    "lanczos": "no network: sharper than bicubic",
    "nearest": "no network: square pixels, for pixel art",
}
