"""The figures of Wang, Li, Pavlu and Aslam (2018), to show beside ours."""

import re
from pathlib import Path

#: "Standard" is none of the stages.
STAGES = "Standard", "SG", "L", "LS", "LG", "LSG", "LSCG"

#: Instance F1 in percent, in the order of STAGES. The paper's CRF has no L1 in any column.
INSTANCE_F1: dict[str, dict[str, tuple[float | None, ...]]] = {
    "bibtex": {
        "BR": (37.8, 44.5, 39.8, 44.4, 40.2, 45.4, 48.1),
        "PCC": (37.4, 45.3, 39.5, 45.0, 40.1, 47.3, 48.2),
        "CRF": (None, None, None, 46.5, None, 49.4, 49.5),
        "CRF without pairs": (None, None, None, 46.9, None, 49.4, None),
        "CBM": (44.0, 45.9, 45.3, 46.9, 40.4, 49.5, 50.4),
    },
    "imdb": {
        "BR": (59.4, 61.8, 59.6, 59.7, 61.0, 61.4, 63.8),
        "PCC": (59.6, 63.9, 60.1, 60.2, 61.5, 62.8, 64.4),
        "CRF": (None, None, None, 63.0, None, 66.6, 67.1),
        "CRF without pairs": (None, None, None, 61.3, None, 66.1, None),
        "CBM": (61.6, 65.1, 62.2, 62.2, 64.8, 65.2, 66.2),
    },
    "ohsumed": {
        "BR": (60.2, 67.9, 63.6, 68.0, 64.3, 69.1, 71.0),
        "PCC": (62.5, 70.1, 64.7, 68.4, 65.8, 70.4, 72.1),
        "CRF": (None, None, None, 66.4, None, 69.6, 70.5),
        "CRF without pairs": (None, None, None, 66.1, None, 69.8, None),
        "CBM": (68.7, 70.3, 69.5, 70.3, 65.4, 71.7, 72.6),
    },
    "rcv1": {
        "BR": (72.1, 73.7, 73.8, 74.6, 74.9, 75.1, 76.1),
        "PCC": (71.0, 73.6, 72.7, 72.8, 74.3, 74.1, 74.4),
        "CRF": (None, None, None, 74.4, None, 75.8, 76.1),
        "CRF without pairs": (None, None, None, 73.8, None, 75.8, None),
        "CBM": (76.6, 77.3, 77.3, 78.5, 77.9, 79.2, 78.7),
    },
    "wise": {
        "BR": (68.0, 77.3, 72.8, 79.0, 73.0, 79.3, 80.1),
        "PCC": (70.7, 76.0, 74.6, 76.7, 77.1, 78.0, None),
        "CRF": (None, None, None, 77.7, None, 79.0, 79.4),
        "CRF without pairs": (None, None, None, 78.2, None, 79.4, None),
        "CBM": (77.9, 78.6, 79.8, 79.8, 73.6, 80.3, 81.5),
    },
    "wipo": {
        "BR": (63.4, 71.2, 69.5, 73.2, 70.0, 74.0, 68.0),
        "PCC": (68.8, 71.5, 70.2, 70.4, 70.6, 72.3, 54.6),
        "CRF": (None, None, None, 70.3, None, 72.2, 72.5),
        "CRF without pairs": (None, None, None, 70.7, None, 71.8, None),
        "CBM": (63.0, 70.8, 69.6, 72.5, 70.3, 74.3, 71.3),
    },
}

#: Megabytes with L2 alone, then the percentages of that size and of the features that L1 leaves.
SIZES: dict[str, dict[str, tuple[int | str, ...]]] = {
    "bibtex": {"BR": (7, 26, 100), "CBM": (135, 4, 100)},
    "imdb": {"BR": (20, 21, 66), "CBM": (355, 10, 99)},
    "ohsumed": {"BR": (10, 34, 53), "CBM": (177, 6, 68)},
    "rcv1": {"BR": (48, 12, 70), "CBM": (910, 2, 77)},
    "wise": {"BR": (1400, 1, 14), "CBM": (13000, "<1", 24)},
    "wipo": {"BR": (294, 2, 42), "CBM": (6000, 2, 77)},
}


def data_set_of(path: Path) -> str | None:
    """The paper's data set that a file, or else its folder, is named after."""
    words = re.split("[^a-z0-9]+", f"{path.name} {path.parent.name}".lower())
    return next((word for word in words if word in INSTANCE_F1), None)
