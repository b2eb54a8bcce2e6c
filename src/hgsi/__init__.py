"""Find splice sites and score splicing variants."""

from typing import TYPE_CHECKING, Any

from hgsi.errors import HgsiError

if TYPE_CHECKING:
    from hgsi.api import Scorer, SpliceModel, load, score

__all__ = ["HgsiError", "Scorer", "SpliceModel", "load", "score"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Importing torch takes a second or two, which most commands never need.
    if name in __all__:
        from hgsi import api

        return getattr(api, name)
    raise AttributeError(f"module 'hgsi' has no attribute {name!r}")
