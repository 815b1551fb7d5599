"""Planning what a method is tested on: features, the base classes, and the classifier that it starts from."""

from dataclasses import replace
from functools import partial

from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.arrangement import Arrangement
from fsbench.contracts.backbone import Backbone
from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.classifier import NO_HEAD, ReadClassifier, check_classes
from fsbench.jobs.evaluate import Features, Subject
from fsbench.jobs.job import Plugin, Workspace
from fsbench.jobs.network import Network
from fsbench.jobs.train import Train, history_of
from fsbench.planning.catalogue import Catalogue, Data
from fsbench.planning.inputs import check_fit
from fsbench.planning.networks import Networks
from fsbench.planning.once import Once
from fsbench.suite.entries import Candidate

Names = tuple[str, ...]


class Subjects:
    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._workspace, self._catalogue = workspace, catalogue
        self._networks, self._once = Networks(workspace, catalogue), Once()

    def subject(self, candidate: Candidate, data: Data, split: str, seed: int, arrangement: Arrangement) -> Subject:
        """The candidate, with all that the `arrangement` of this split asks for."""
        method: Plugin[Method] = self._catalogue.plugin(candidate.method)
        if rest := arrangement.trainable:
            data = self._once((data, rest.layout), partial(replace, data, pools=data.pools | {"train": rest}))
        network = self._networks.network(candidate.backbone, data, seed) if candidate.backbone else None

        def features(pool: Pool, title: str) -> Features:
            check_fit(pool, method.component, network, candidate.method)
            if network is None:
                return Features(pool, None, as_vectors=method.component.inputs == "vectors")
            embedding = self._networks.embedding(title, pool, network, method, candidate.precision)
            return Features(pool, embedding, as_vectors=False)

        name, base, classifier = data.used.name, None, None
        tested = features(arrangement.tested, f"{name} ({split})")
        extras = {use: features(pool, f"{name} ({split}, {use})") for use, pool in arrangement.extras.items()}
        if method.component.looks_at_base:
            # The base classes are those that the backbone was trained on, even in another dataset.
            source = network.data.dataset if isinstance(network, Train) else data.used
            train = network.data.train if isinstance(network, Train) else data.pools.get("train")
            base = features(train, f"{source.name} (train)") if train else None
        if (old := arrangement.old_classes) is not None:
            classifier = self._classifier(candidate, network, data, old, arrangement.tested.layout.classes)
        elif isinstance(method.component, ClassAdder) and method.component.needs_classifier:
            classifier = self._classifier(candidate, network, data)
        for training in history_of(network):
            with located(candidate.method.place):
                arrangement.check_training(training.data.base.pool)
        return Subject(method, network, tested, base, classifier, extras)

    def _classifier(
        self, candidate: Candidate, network: Network | None, data: Data, old: Names = (), new: Names = ()
    ) -> ReadClassifier:
        """That of the network or, with none, of the dataset. It must have the classes `old`, and none of `new`."""
        place = candidate.method.place
        if network is None:
            with located(place):
                given = self._once((data.dataset, "classifier"), data.dataset.classifier)
            if given is None:
                raise place.error(
                    f"'{candidate.method.name}' starts from a classifier head here, and these features come with none. "
                    "Give the dataset the `head` that was trained on them, or use images and a backbone."
                )
            return self._once((given, old, new), lambda: ReadClassifier(self._workspace, given, old, new))

        if isinstance(network, Train):
            if not overrides(network.method.component, Method, "class_weights"):
                raise place.error(f"a backbone that is trained with '{network.method.used.name}' {NO_HEAD}")
            if network.data.design is None:
                with located(place):
                    check_classes(network.data.train.layout.classes, old, new)
        elif not overrides(network.built.backbone.component, Backbone, "build_classifier"):
            raise place.error(f"the backbone '{network.built.backbone.used.name}' {NO_HEAD}")
        source = network if isinstance(network, Train) else network.built
        return self._once((source, old, new), lambda: ReadClassifier(self._workspace, source, old, new))
