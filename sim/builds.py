"""Slow builds, kept in the user's cache under a digest of all that goes into them."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from eigenlattice.flow.cache import cache_dir


def cached_build(kind: str, ingredients: Iterable[str], build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills. It appears whole or not at all, and is built only once."""
    digest = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:24]
    folder = cache_dir("simulators", f"{kind}-{digest}")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    (result := Path(scratch, "result")).mkdir()
                    build(result)
                    result.rename(folder)
    return folder
