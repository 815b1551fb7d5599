"""Finding a network's weights among a checkpoint's tensors: all of them, or an error."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import torch
from torch import Tensor, nn

from fsbench.checkpoints.reading import unwrapped
from fsbench.errors import FsbenchError, suggestion

# What may be left over beside the backbone's own layers: the heads that it was trained with.
HEAD = re.compile(
    r"(fc|linear|last_linear|heads?|classifier|cls|logits|aux|auxlogits|projector|predictor)\d*(_[a-z]+)?(\.|$)",
    re.IGNORECASE,
)
NOT_HEADS = ("cls_token", "fc_norm")
COUNTER = "num_batches_tracked"  # It changes no feature, and old checkpoints lack it.
MOST_NAMED = 3


def part(tensors: Mapping[str, Tensor], key: str) -> dict[str, Tensor]:
    """The tensors under a dotted `key`, named from there."""
    prefix = unwrapped(key.strip(".")) + "."
    if found := _under(tensors, prefix):
        return found
    known = {".".join(name.split(".")[:depth]) for name in tensors for depth in (1, 2)} - set(tensors)
    raise FsbenchError(f"it has nothing under `weights_key: {key}`. {suggestion(key, known)}")


def load_matching(module: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    """Load every weight of the module, from the one place in `tensors` that has them."""
    own = module.state_dict()
    wanted = {unwrapped(name): tensor for name, tensor in own.items() if not name.endswith(COUNTER)}
    if not wanted:
        raise FsbenchError("this backbone has no weights. Remove `weights`.")
    places = {prefix: _under(tensors, prefix) for prefix in _likeliest_prefixes(tensors, wanted)}
    fitting = {prefix: given for prefix, given in places.items() if not _differences(given, wanted)}
    if not fitting:
        differences = "; ".join(_differences(next(iter(places.values())), wanted))
        raise FsbenchError(
            f"it doesn't match the backbone: {differences}. Choose the backbone and parameters it was trained with "
            "and, if the file holds other networks too, name the backbone's with `weights_key`."
        )
    given, *others = fitting.values()
    if any(not torch.equal(given[name], other[name]) for other in others for name in wanted):
        keys = " and ".join(f"'{prefix[:-1]}'" for prefix in fitting)
        raise FsbenchError(f"it holds several such networks, under {keys}. Choose one with `weights_key`.")
    # In place, to keep the layers' version numbers, without which some networks refuse a state dict.
    own.update({name: given.get(unwrapped(name), tensor) for name, tensor in own.items()})
    module.load_state_dict(own)


def _under(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _likeliest_prefixes(names: Collection[str], wanted: Collection[str]) -> list[str]:
    """The prefixes, such as "state_dict.encoder.", under which the most wanted names are found."""
    counts: Counter[str] = Counter()
    for name in names:
        starts = [0, *(dot.end() for dot in re.finditer(r"\.", name))]
        counts.update(name[:start] for start in starts if name[start:] in wanted)
    most = max(counts.values(), default=0)
    return sorted(prefix for prefix, count in counts.items() if count == most) or [""]


def _differences(given: Mapping[str, Tensor], wanted: Mapping[str, Tensor]) -> list[str]:
    shared = [name for name in wanted if name in given]
    kinds = {
        "it lacks": [name for name in wanted if name not in given],
        "the backbone has no use for": [name for name in given if name not in wanted and not _may_be_left_over(name)],
        "the shapes differ in": [
            f"{name} ({_shape(given[name])}, not {_shape(wanted[name])})"
            for name in shared
            if given[name].shape != wanted[name].shape
        ],
    }
    return [f"{kind} {_some(names)}" for kind, names in kinds.items() if names]


def _may_be_left_over(name: str) -> bool:
    return name.endswith(COUNTER) or (HEAD.match(name) is not None and not name.startswith(NOT_HEADS))


def _shape(tensor: Tensor) -> str:
    return "×".join(map(str, tensor.shape)) or "a scalar"


def _some(names: list[str]) -> str:
    rest = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + f" and {rest} more" * (rest > 0)
