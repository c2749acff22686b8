"""The PSNR that the SCHN paper reports in its Tables 1 and 2, by our name for the method.

Its rows headed "Bicubic" are reproduced by a bilinear enlargement, and so they stand under that name.
"""

# By (protocol, scale, model, set), in the order of the protocol's degradations.
PAPER_PSNR = {
    ("table1", 2, "bilinear", "set5"): (30.81, 28.88, 27.11, 25.72),
    ("table1", 2, "bilinear", "set14"): (27.66, 26.15, 24.76, 23.70),
    ("table1", 4, "bilinear", "set5"): (26.06, 25.99, 24.65, 23.36),
    ("table1", 4, "bilinear", "set14"): (23.60, 23.79, 22.89, 21.94),
    ("table1", 2, "schn-nf", "set5"): (33.70, 33.64, 32.98, 32.29),
    ("table1", 2, "schn-nf", "set14"): (29.64, 29.61, 29.31, 28.70),
    ("table1", 4, "schn-nf", "set5"): (27.81, 28.69, 29.08, 28.70),
    ("table1", 4, "schn-nf", "set14"): (24.79, 25.58, 25.91, 25.62),
    ("table2", 4, "bilinear", "set5"): (
        24.67, 24.96, 25.05, 22.90, 23.10, 23.17, 20.21, 20.35, 20.39, 17.98, 18.10, 18.10,
    ),
    ("table2", 4, "schn-nf", "set5"): (
        28.28, 28.89, 29.09, 23.13, 23.40, 23.49, 20.04, 20.15, 20.16, 17.61, 17.67, 17.66,
    ),
    ("table2", 4, "schn-an", "set5"): (
        28.12, 28.66, 28.81, 25.17, 25.47, 25.63, 23.64, 23.83, 23.87, 22.45, 22.63, 22.73,
    ),
}  # fmt: skip
