"""The user's cache, which holds installed tools and compiled simulators."""

import os
from pathlib import Path

from platformdirs import user_cache_path

CACHE_SETTING = "EIGENLATTICE_CACHE"


def cache_dir(*subfolders: str) -> Path:
    """A folder of the cache. It need not exist yet."""
    root = os.environ.get(CACHE_SETTING) or user_cache_path("eigenlattice")
    return Path(root).absolute().joinpath(*subfolders)
