import torch
from torch import Tensor

from fsbench import Episodes
from fsbench_plugins.methods.parts.products import closeness
from fsbench_plugins.methods.parts.vectors import VectorMethod


class NearestNeighbour(VectorMethod):
    """The class of the nearest support image, by Euclidean distance.

    A class scores as its nearest image does. With `normalize`, this is the nearest neighbour by cosine.
    """

    citation = "Cover and Hart. Nearest Neighbor Pattern Classification. IEEE Transactions on Information Theory, 1967."

    def predict(self, episodes: Episodes) -> Tensor:
        of_images = closeness(episodes.support, episodes.queries)
        of_classes = of_images.new_full((len(episodes), episodes.ways, of_images.shape[2]), -torch.inf)
        labels = episodes.support_labels[..., None].expand_as(of_images)
        return of_classes.scatter_reduce_(1, labels, of_images, "amax").mT
