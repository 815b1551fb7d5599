"""A method, set up as the harness would, on generated data."""

import copy
from functools import cached_property

import torch
from torch import Tensor, nn

from fsbench.checks.report import BrokenContractError
from fsbench.checks.samples import CLASSES, Case, TinyBackbone, cases, pictures
from fsbench.contracts.adder import ClassAdder
from fsbench.contracts.classifier import Classifier
from fsbench.contracts.component import overrides
from fsbench.contracts.episodes import Episodes
from fsbench.contracts.method import Method
from fsbench.embedding import transform_pool
from fsbench.errors import located
from fsbench.hardware import seeded
from fsbench.jobs.network import ready


class Rig:
    """Hands out fresh copies of a method, so that nothing one call does to it reaches the next."""

    def __init__(
        self,
        method: Method,
        device: torch.device,
        *,
        signed: bool = False,
        has_head: bool = True,
        has_base: bool = True,
    ) -> None:
        self.method, self.device, self._has_head, self._has_base = method, device, has_head, has_base
        with seeded(0, device), torch.no_grad():
            self.images, self.labels = (each.to(device) for each in pictures())
            self.base_images = pictures()[0].to(device)
            self._backbone = TinyBackbone(signed).to(device)
            torch.optim.swa_utils.update_bn([self.base_images], self._backbone)
        ready(self._backbone, device)
        self._scores: dict[str, Tensor] = {}

    def has(self, step: str) -> bool:
        return overrides(self.method, Method, step)

    def attached(self) -> tuple[Method, nn.ModuleDict]:
        """A copy of the method with a backbone, as for encoding and training, and all the modules that it has."""
        method, backbone, head = copy.deepcopy((self.method, self._backbone, self.head))
        method.attach(backbone, head)
        return method, nn.ModuleDict({"backbone": backbone} | ({} if head is None else {"head": head}))

    @torch.no_grad()
    def fresh(self) -> Method:
        """A copy of the method that is ready to predict."""
        method, head = copy.deepcopy((self.method, self.head))
        method.attach(copy.deepcopy(self._backbone) if method.inputs == "images" else None, head)
        if self.has("observe_base"):
            with seeded(0, self.device):
                labels = self.labels.clone() if self._has_base and not method.is_unsupervised else None
                method.observe_base(self.base_features.clone() if self._has_base else None, labels)
        if isinstance(method, ClassAdder):
            method.classifier = Classifier.at_random(CLASSES, self.features.shape[1], self.device)
        return method

    @cached_property
    def head(self) -> nn.Module | None:
        if not (self._has_head and self.has("build_head")):
            return None
        method, images = copy.deepcopy(self.method), self.images[:2]
        method.attach(copy.deepcopy(self._backbone), None)
        with seeded(0, self.device), torch.no_grad():
            sample = self._backbone(images) if method.inputs == "images" else Method.encode(method, images)
            head = method.build_head(tuple(sample.shape[1:]), 0 if method.is_unsupervised else CLASSES)
            # In place of training: a layer that starts at zero would hide all that comes before it.
            for weights in () if head is None else head.parameters():
                weights.add_(torch.randn_like(weights), alpha=0.05)
        return None if head is None else ready(head, self.device)

    @cached_property
    def features(self) -> Tensor:
        return self._encoded(self.images)

    @cached_property
    def base_features(self) -> Tensor:
        return self._encoded(self.base_images)

    @cached_property
    def cases(self) -> list[Case]:
        return cases(transform_pool(self.fresh(), self.features.clone()))

    def scores(self, case: Case) -> Tensor:
        """The answer to one of `cases` as it stands, which the checks compare with."""
        if case.title not in self._scores:
            self._scores[case.title] = self.predict(case)
        return self._scores[case.title]

    @torch.no_grad()
    def predict(self, case: Case, method: Method | None = None, episodes: Episodes | None = None) -> Tensor:
        """The scores of a fresh method on new episodes, unless either is given."""
        expected = (*case.queries.shape, case.ways)
        with located(f"on {case.title}"):
            scores = (method or self.fresh()).predict(episodes or case.episodes())
            if not isinstance(scores, Tensor) or scores.shape != expected:
                found = f"shape {tuple(scores.shape)}" if isinstance(scores, Tensor) else f"a {type(scores).__name__}"
                raise BrokenContractError(f"`predict` returned {found}, not (episodes, queries, ways) = {expected}.")
        return scores.detach().cpu().double().clone()

    @torch.no_grad()
    def _encoded(self, images: Tensor) -> Tensor:
        features = self.attached()[0].encode(images.clone())
        require_rows(features, len(images), "`encode`")
        return features.float()


def require_rows(features: Tensor, count: int, source: str) -> None:
    if not isinstance(features, Tensor) or features.ndim < 2 or len(features) != count or not features.numel():
        raise BrokenContractError(f"{source} must return one tensor, with a row of features for each image.")
    if not features.isfinite().all():
        raise BrokenContractError(f"{source} returned NaN or infinite features.")
