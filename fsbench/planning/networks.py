"""Planning the network behind an entry: a backbone, and the trainings that it goes through."""

from dataclasses import replace
from functools import partial

from fsbench.contracts.component import overrides
from fsbench.contracts.method import Method
from fsbench.contracts.operator import Operator
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.design import Design, Step
from fsbench.jobs.embed import Embed, encoding_of
from fsbench.jobs.frozen import FrozenTrain, encoder_of
from fsbench.jobs.job import Job, Plugin, Workspace
from fsbench.jobs.network import Built, Network
from fsbench.jobs.train import Train
from fsbench.jobs.training_data import Source, TrainingData
from fsbench.jobs.view import View
from fsbench.planning.catalogue import Catalogue, Data
from fsbench.planning.foresight import foreseen
from fsbench.planning.inputs import check_fit
from fsbench.planning.once import Once
from fsbench.records.record import Used
from fsbench.suite.backbones import Operation, Training
from fsbench.suite.choice import Choice
from fsbench.suite.place import Place
from fsbench.suite.plain import spelled_out
from fsbench.suite.recipe import Recipe
from fsbench.training.fitting import fit_inputs, fit_recipe

# Reference features are a backbone's plain vectors, which most methods share.
PLAIN = Plugin(Method(), Used(name="plain", package="fsbench", parameters={}), digest="")


class Networks:
    """Plans each network once, however many entries use it."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._workspace, self._catalogue = workspace, catalogue
        self._once = Once()

    def network(self, backbone: Choice | Training, data: Data, seed: int, tested: Data | None = None) -> Network:
        """`data` serves where the backbone names none. `tested` is the benchmark's dataset, if that is another."""
        if isinstance(backbone, Choice):
            plugin, usual = self._catalogue.plugin(backbone), data.dataset.preprocessing
            with located(backbone.place):
                return self._once((plugin, usual, seed), lambda: Built(self._workspace, plugin, usual, seed))

        tested, data = tested or data, self._catalogue.data(backbone.dataset) if backbone.dataset else data
        start = self.network(backbone.start, data, backbone.start_seed(seed), tested)
        method, validator = self._catalogue.plugin(backbone.method), self._validator(backbone, data)
        design = self._design(backbone, data, tested, seed) if backbone.design else None
        return self._once(
            (start, method, backbone.recipe, data, validator, design, seed),
            lambda: self._train(backbone, start, data, validator, design, seed),
        )

    def embedding(self, title: str, pool: Pool, network: Network, method: Plugin[Method], precision: str) -> Embed:
        encoding = encoding_of(method)
        encoder = network.built if encoding == "images" else encoder_of(network)
        title = f"{title} with {encoder.built.title}"
        return self._once(
            (pool, encoder, encoding, precision),
            lambda: Embed(self._workspace, title, pool, encoder, method, precision),
        )

    def _validator(self, training: Training, data: Data) -> Data | None:
        """The dataset whose validation classes choose the checkpoint. That takes labels, as training does."""
        if self._catalogue.component(training.method).is_unsupervised:
            if training.validate_on:
                raise training.place.error(
                    "this method trains without labels, and isn't validated. Drop `validate_on`."
                )
            return None
        if training.validate_on:
            return self._catalogue.data(training.validate_on)
        return data if "val" in data.pools else None

    def _train(
        self, training: Training, start: Network, data: Data, validator: Data | None, design: Design | None, seed: int
    ) -> Train:
        method, place = self._catalogue.plugin(training.method), training.place
        base = _source(data, "train", "training", place)
        classes = TrainingData(base, design, _source(validator, "val", "validation", place) if validator else None)
        for pool in filter(None, [base.pool, classes.val]):
            check_fit(pool, method.component, start, training.method)
        fast_bf16, augment = self._workspace.has_fast_bf16(), data.dataset.augment

        def recipe_for(train: Pool) -> Recipe:
            with located(place):
                return fit_recipe(training.recipe, method.component, train, classes.val, augment, fast_bf16)

        # A recipe that can't fit is refused now, and not when the classes are known.
        operators = [operation.operator for operation in training.design]
        if layout := self._once((design,), lambda: foreseen(design, operators)) if design else base.pool.layout:
            recipe_for(replace(base.pool, layout=layout))
        arguments = self._workspace, start, method, recipe_for, classes, seed
        if not training.recipe.frozen:
            return Train(*arguments)
        with located(place):
            recipe = fit_inputs(training.recipe, base.pool, augment, fast_bf16)
        return FrozenTrain(*arguments, views=self._views(classes, start, method, recipe))

    def _views(
        self, data: TrainingData, network: Network, method: Plugin[Method], recipe: Recipe
    ) -> dict[Pool, list[Job]]:
        """What a frozen network makes of each split: the plain features, and for training some augmented views."""
        views = {}
        for split, source, count in ("train", data.base, recipe.views), ("val", data.validation, 0):
            if source:
                title = f"{source.dataset.name} ({split})"
                plain = self.embedding(title, source.pool, network, method, recipe.precision)
                keys = [(plain, recipe.augment or (), number + 1) for number in range(count)]
                views[source.pool] = [plain, *(self._once(key, partial(View, *key)) for key in keys)]
        return views

    def _design(self, training: Training, data: Data, tested: Data, seed: int) -> Design:
        pool = data.pool("train", "training", training.place)
        steps = tuple(self._step(operation, data, tested) for operation in training.design)
        operators = (operation.operator for operation in training.design)
        names = ", then ".join(spelled_out(each.name, each.parameters, each.place.folder) for each in operators)
        title = f"{data.used.name} by {names}, seed {seed}"
        return self._once((pool, steps, seed), lambda: Design(self._workspace, title, pool, steps, seed))

    def _step(self, operation: Operation, data: Data, tested: Data) -> Step:
        choice = operation.operator
        operator: Plugin[Operator] = self._catalogue.plugin(choice)
        if not overrides(operator.component, Operator, "apply"):
            raise choice.place.error(f"'{choice.name}' has no `apply`. Give it one.")
        if not (operator.component.needs_features or operator.component.uses_test_classes):
            return Step(operator, None, None)
        if operation.features is None:
            raise choice.place.error(f"'{choice.name}' looks at features. Name their backbone, as `features: NAME`.")
        reference = self.network(operation.features, data, operation.features_seed, tested)

        def embedding(dataset: Data, split: str) -> Embed:
            pool = dataset.pool(split, f"'{choice.name}'", choice.place)
            check_fit(pool, PLAIN.component, reference, choice)
            return self.embedding(f"{dataset.used.name} ({split})", pool, reference, PLAIN, "float32")

        test = embedding(tested, "test") if operator.component.uses_test_classes else None
        return Step(operator, embedding(data, "train"), test)


def _source(data: Data, split: str, purpose: str, place: Place) -> Source:
    return Source(data.used, data.dataset.origin, data.pool(split, purpose, place))
