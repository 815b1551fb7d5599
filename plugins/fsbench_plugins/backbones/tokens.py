"""A vision transformer's tokens as feature maps."""

from math import isqrt

from torch import Tensor


def as_maps(features: Tensor, prefix_tokens: int) -> Tensor:
    """Square maps from (images, tokens, channels), without the class and register tokens. All else is left as it is."""
    patches = features.shape[1] - prefix_tokens
    side = isqrt(max(patches, 0))
    if features.ndim != 3 or side * side != patches or side < 2:
        return features
    return features[:, prefix_tokens:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
