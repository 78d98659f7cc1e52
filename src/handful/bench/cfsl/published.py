"""Accuracy in points, from tables 2, 4, 5 and 6 of Mar and Liu (2022), arXiv:2208.08089."""

DATASETS = ("dbpedia14", "ag_news", "20newsgroups", "yahoo")
SHOTS = (1, 5, 20)

# The columns are 1, 5 and 20 shots, for each data set in turn.
_TABLE_2 = """
bilstm xent    40.32 69.36 83.44  29.49 60.18 65.13  10.56 18.77 25.26  16.41 31.50 42.14
bilstm distil  43.10 73.97 86.92  32.44 58.26 66.25  11.51 18.22 34.73  15.42 33.04 44.96
bilstm nce     39.47 74.98 83.31  36.46 65.57 62.63  19.34 24.25 32.19  18.32 39.51 40.70
bilstm cat2vec 43.91 75.84 83.70  42.14 71.07 78.98  17.42 29.73 53.01  18.98 40.29 48.83
bert   xent    39.77 76.17 93.90  43.89 70.46 82.93  11.51 23.10 46.53  18.33 33.23 56.02
bert   distil  41.43 77.22 93.30  41.26 72.68 81.10  12.31 20.85 45.71  23.98 33.05 56.16
bert   nce     46.78 85.59 68.73  49.47 72.58 61.25  11.27 22.80 18.30  30.83 36.98 19.37
bert   cat2vec 56.24 90.17 96.84  60.25 82.48 84.68  15.56 41.39 54.62  37.16 51.09 58.90
"""
_TABLE_4 = """
bilstm xent    98.58 88.71 68.13 70.74
bert   xent    99.05 93.35 88.55 73.83
"""
_TABLE_5 = """
bilstm xent    76.28 56.02 27.07 29.50
bilstm distil  78.32 60.47 26.90 37.87
bilstm nce     68.00 68.77 40.36 40.41
bilstm supcon  68.85 60.63 21.16 43.40
bilstm nca     84.04 67.86 32.01 42.28
bilstm cat2vec 69.76 71.31 40.92 41.36
bert   xent    72.25 66.61 33.96 43.75
bert   distil  73.22 68.85 33.41 44.62
bert   nce     84.36 80.67 38.43 54.95
bert   supcon  72.94 70.26 38.45 40.71
bert   nca     82.11 69.36 39.67 46.27
bert   cat2vec 85.40 82.16 47.15 56.41
"""
_TABLE_6 = """
words  protonet  62.54 67.29 36.12 34.38
bilstm induction 66.40 74.30 34.04 36.47
words  r2d2      85.61 77.13 43.46 38.76
"""
_TABLES = {"2": _TABLE_2, "4": _TABLE_4, "5": _TABLE_5, "6": _TABLE_6}


def published(table: str, encoder: str, method: str, dataset: str, shots: int) -> float | None:
    """Return the paper's accuracy, if it has one. Any transformer is compared with its BERT."""
    wanted_family = encoder if encoder in ("bilstm", "words") else "bert"
    column = DATASETS.index(dataset)
    if table == "2":
        column = len(SHOTS) * column + SHOTS.index(shots)
    for line in _TABLES.get(table, "").strip().splitlines():
        family, name, *figures = line.split()
        if (family, name) == (wanted_family, method):
            return float(figures[column])
    return None
