"""fsbench: a fast, plugin-based benchmark for few-shot image learning.

The imports below are the public API. Each is carried out on first use, so that the CLI starts without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fsbench.exports import EXPORTS

if TYPE_CHECKING:
    from fsbench.addition.extending import add_classes as add_classes
    from fsbench.api import evaluate as evaluate
    from fsbench.api import leaderboard as leaderboard
    from fsbench.api import run as run
    from fsbench.contracts.adder import ClassAdder as ClassAdder
    from fsbench.contracts.backbone import Backbone as Backbone
    from fsbench.contracts.backbone import ModuleBackbone as ModuleBackbone
    from fsbench.contracts.classifier import Classifier as Classifier
    from fsbench.contracts.dataset import Dataset as Dataset
    from fsbench.contracts.dataset import Split as Split
    from fsbench.contracts.episodes import Episodes as Episodes
    from fsbench.contracts.function import method as method
    from fsbench.contracts.layout import Layout as Layout
    from fsbench.contracts.method import Method as Method
    from fsbench.contracts.metric import Metric as Metric
    from fsbench.contracts.operator import Operator as Operator
    from fsbench.contracts.operator import TrainingSet as TrainingSet
    from fsbench.contracts.preprocessing import Preprocessing as Preprocessing
    from fsbench.contracts.protocol import Protocol as Protocol
    from fsbench.contracts.retrieval_metrics import ClusteringMetric as ClusteringMetric
    from fsbench.contracts.retrieval_metrics import RankingMetric as RankingMetric
    from fsbench.data.conversion import converted as converted
    from fsbench.data.download import Archive as Archive
    from fsbench.data.finding import images_under as images_under
    from fsbench.data.finding import list_folder as list_folder
    from fsbench.data.pickles import read_pickle as read_pickle
    from fsbench.errors import FsbenchError as FsbenchError
    from fsbench.files import data_folder as data_folder
    from fsbench.geometry import cosine_similarities as cosine_similarities
    from fsbench.geometry import squared_distances as squared_distances
    from fsbench.registry.hooks import hookimpl as hookimpl
    from fsbench.registry.local import register as register
    from fsbench.registry.local import unregister as unregister
    from fsbench.retrieval.kmeans import k_means as k_means
    from fsbench.running.classifying import classify as classify
    from fsbench.running.comparison import compare as compare
    from fsbench.running.predictions import predictions as predictions
else:
    __all__ = list(EXPORTS)

    def __getattr__(name: str) -> object:
        if name not in EXPORTS:
            raise AttributeError(f"module 'fsbench' has no attribute '{name}'")
        return getattr(import_module(EXPORTS[name]), name)

    def __dir__() -> list[str]:
        return __all__
