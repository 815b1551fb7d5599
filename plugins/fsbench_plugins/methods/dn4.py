import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import cross_entropy, max_pool2d, normalize

from fsbench import Episodes, FsbenchError, Method
from fsbench_plugins.methods.parts.query_blocks import query_blocks


class DN4(Method):
    """DN4: nearest neighbours among local descriptors, from image to class.

    Each position of a feature map is a descriptor, and a class pools those of its support. A query's score for a class
    is the sum, over its own descriptors, of the cosines to their nearest neighbours in that pool.
    """

    citation = (
        "Li, Wang, Xu, Huo, Gao and Luo. "
        "Revisiting Local Descriptor Based Image-to-Class Measure for Few-Shot Learning. CVPR 2019."
    )
    inputs = "maps"
    batch_bytes = 2**20

    neighbours: PositiveInt = 3
    """How many of a class's descriptors count for each of the query's."""

    def predict(self, episodes: Episodes) -> Tensor:
        queries, positions = descriptors(episodes.queries), episodes.queries[0, 0, 0].numel()
        shots = episodes.support_one_hot.sum(1).long()
        if (fewest := int(shots.min()) * positions) < self.neighbours:
            raise FsbenchError(
                f"`neighbours` is {self.neighbours}, but a class's support has only {fewest} map positions in all. "
                "Lower it, or use a backbone with larger maps."
            )
        pools, padding = class_pools(descriptors(episodes.support), shots)

        scores = []
        for block in query_blocks(queries, positions * pools.shape[1]):
            cosines = torch.baddbmm(padding, pools, block.flatten(1, 2).mT).unflatten(1, (episodes.ways, -1))
            nearest = sum_of_largest(cosines.flatten(0, 1), self.neighbours)
            scores.append(nearest.view(len(episodes), episodes.ways, -1, positions).sum(3).mT)
        return torch.cat(scores, dim=1)

    def episode_loss(self, episodes: Episodes, query_labels: Tensor) -> Tensor:
        return cross_entropy(self.predict(episodes).flatten(0, 1), query_labels.flatten())


def descriptors(maps: Tensor) -> Tensor:
    """Unit vectors: (episodes, images, positions, channels)."""
    return normalize(maps.flatten(3).mT.contiguous(), dim=3)


def class_pools(support: Tensor, shots: Tensor) -> tuple[Tensor, Tensor]:
    """The descriptors class after class, with all classes padded to one size, and what rules the padding out.

    They are (episodes, descriptors, channels), and (episodes, descriptors, 1) of zero or minus infinity.
    """
    is_filled = torch.arange(int(shots.max()), device=shots.device) < shots[..., None]
    pools = support.new_zeros(*is_filled.shape, *support.shape[2:])
    pools[is_filled] = support.flatten(0, 1)  # The support comes in the order of its labels.
    padding = support.new_zeros(pools.shape[:4]).masked_fill(~is_filled[..., None], -torch.inf)
    return pools.flatten(1, 3), padding.view(len(pools), -1, 1)


def sum_of_largest(values: Tensor, count: int) -> Tensor:
    """`values.topk(count, dim=1).values.sum(1)`, for three axes. On a CPU, pooling is several times as fast."""
    columns = values[:, :, None].movedim(3, 1)  # As images one pixel wide, with their channels last.
    left, picks = columns.detach().clone(), []
    for _ in range(count):
        picks.append(max_pool2d(left, (values.shape[1], 1), return_indices=True)[1])
        left.scatter_(2, picks[-1], -torch.inf)
    return torch.stack([columns.gather(2, pick) for pick in picks]).sum(0).flatten(1)
