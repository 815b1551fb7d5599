"""Telling a dataset that has yet to be fetched from one that is broken."""

from pathlib import Path

from fsbench.contracts.component import parameters
from fsbench.contracts.dataset import Dataset
from fsbench.errors import FsbenchError, NotDownloadedError


def check_present(dataset: Dataset) -> None:
    """Raise NotDownloadedError for a public dataset that isn't here. A wrong path is a fault, which `load` reports."""
    try:
        dataset.locate()
    except FsbenchError as error:
        if not any(isinstance(value, Path) for value in parameters(dataset).values()):
            raise NotDownloadedError(str(error)) from error
