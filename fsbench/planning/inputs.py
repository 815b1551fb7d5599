"""Whether a dataset holds what an entry takes: images for a backbone, or features of the right shape."""

from fsbench.contracts.method import Method
from fsbench.data.pool import Pool
from fsbench.errors import located
from fsbench.jobs.network import Network
from fsbench.suite.choice import Choice


def check_fit(pool: Pool, method: Method, network: Network | None, choice: Choice) -> None:
    is_flat = pool.holds_features and pool.items.ndim != 4
    if network is None and not pool.holds_features:
        raise choice.place.error("the dataset holds images. Give the entry a `backbone` to turn them into features.")
    if network and is_flat:
        raise choice.place.error(
            "the dataset holds features, not images. Remove the entry's `backbone`. To train a method's own modules "
            "on them, give them the shape (images, d, 1, 1), with `backbone: pixels`."
        )
    if is_flat and method.inputs == "maps":
        raise choice.place.error(
            f"'{choice.name}' takes feature maps, and the dataset holds vectors. "
            "Give features of shape (images, channels, height, width), or images and a backbone."
        )
    if network and pool.holds_features:  # Decoded images are always square.
        with located(choice.place):
            method.check_images(*pool.items.shape[2:])
