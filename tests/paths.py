"""Where the built product, the corpora and cached data are."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path


def _setting(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).absolute()


ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT / "tests/cases"
PACKAGE = ROOT / "bindings/ts"
BINARY = _setting("ISOQL_BIN", ROOT / "dist/bin/isoql")
WASM = _setting("ISOQL_WASM", ROOT / "dist/isoql-planner.wasm")
CORPORA = _setting("ISOQL_CORPORA", ROOT.parent / "shared/corpora")
CACHE = _setting("ISOQL_CACHE", _setting("XDG_CACHE_HOME", Path.home() / ".cache") / "isoql")


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The folder `name` in the data cache. It appears only once `fill` has finished with it."""
    folder = CACHE / "data" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        try:
            fill(draft)
            if not folder.exists():
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder
