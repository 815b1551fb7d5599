"""Before Python 3.12, Dask imports `importlib_metadata`, which takes over the search for installed packages."""

import sys
from importlib import metadata
from typing import Any


class StandardFinder:
    """Finds packages as the standard library does, and no modules."""

    find_distributions = staticmethod(metadata.MetadataPathFinder().find_distributions)

    def find_spec(self, *arguments: Any) -> None:
        return None


def use_standard_metadata() -> None:
    """The registry knows an entry point by its class, and the backport has classes of its own."""
    for index, finder in enumerate(sys.meta_path):
        if type(finder).__module__.partition(".")[0] == "importlib_metadata":
            sys.meta_path[index] = StandardFinder()
