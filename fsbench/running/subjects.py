"""Planning what a method is tested on: features, the base classes, and the classifier that it starts from."""

from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.backbone import Backbone
from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.classifier import NO_HEAD, ReadClassifier, check_classes
from fsbench.jobs.evaluate import Features, Subject
from fsbench.jobs.job import Plugin
from fsbench.jobs.network import Network
from fsbench.jobs.train import Train
from fsbench.running.catalogue import Data
from fsbench.running.networks import NetworkPlanner, check_fit
from fsbench.suite.entries import Candidate

Names = tuple[str, ...]


class SubjectPlanner(NetworkPlanner):
    def subject(self, candidate: Candidate, data: Data, split: str, seed: int, pool: Pool | None = None) -> Subject:
        """It is tested on the split, or on the `pool` that is a part of it."""
        method: Plugin[Method] = self.catalogue.plugin(candidate.method)
        network = self.network(candidate.backbone, data, seed) if candidate.backbone else None
        features = self.features(candidate, network, pool or data.pools[split], f"{data.used.name} ({split})")
        base = None
        if method.component.looks_at_base:
            # The base classes are those that the backbone was trained on, even in another dataset.
            source = network.data.dataset if isinstance(network, Train) else data.used
            train = network.data.train if isinstance(network, Train) else data.pools.get("train")
            base = self.features(candidate, network, train, f"{source.name} (train)") if train else None
        needs_classifier = isinstance(method.component, ClassAdder) and method.component.needs_classifier
        classifier = self.classifier(candidate, network, data) if needs_classifier else None
        return Subject(method, network, features, base, classifier)

    def features(self, candidate: Candidate, network: Network | None, pool: Pool, title: str) -> Features:
        method: Plugin[Method] = self.catalogue.plugin(candidate.method)
        check_fit(pool, method.component, network, candidate.method)
        if network is None:
            return Features(pool, None, as_vectors=method.component.inputs == "vectors")
        return Features(pool, self.embedding(title, pool, network, method, candidate.precision), as_vectors=False)

    def classifier(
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
            return self._once((given, old, new), lambda: ReadClassifier(self.workspace, given, old, new))

        if isinstance(network, Train):
            if not overrides(network.method.component, Method, "class_weights"):
                raise place.error(f"a backbone that is trained with '{network.method.used.name}' {NO_HEAD}")
            if network.data.design is None:
                with located(place):
                    check_classes(network.data.train.layout.classes, old, new)
        elif not overrides(network.built.backbone.component, Backbone, "build_classifier"):
            raise place.error(f"the backbone '{network.built.backbone.used.name}' {NO_HEAD}")
        source = network if isinstance(network, Train) else network.built
        return self._once((source, old, new), lambda: ReadClassifier(self.workspace, source, old, new))
