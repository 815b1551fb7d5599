"""Saving and loading a module's weights."""

from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from fsbench.errors import FsbenchError, describe

FORMAT = 1


def save_weights(state: dict[str, Tensor], path: Path) -> None:
    # safetensors refuses channels-last or shared tensors, and `save_file` makes a file that colleagues can't read.
    tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in state.items()}
    path.write_bytes(safetensors.torch.save(tensors, metadata={"fsbench_format": str(FORMAT)}))


def load_weights(module: nn.Module, path: Path) -> None:
    """Load a safetensors file that matches the module exactly."""
    try:
        # An emptied state dict keeps the layers' version numbers, without which some networks refuse one.
        state = module.state_dict()
        state.clear()
        state.update(safetensors.torch.load_file(path))
        module.load_state_dict(state)
    except (RuntimeError, OSError, safetensors.SafetensorError) as error:
        raise FsbenchError(f"can't load {path}: {describe(error)}. Give this backbone's own weights.") from error
