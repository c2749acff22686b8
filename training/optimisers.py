"""A recipe's optimiser. Each reads its rate from a tensor, and keeps its memory in tensors that never move."""

import torch
from torch import Tensor

from sr.nets import Network
from training.recipes import Recipe
from training.soap import Soap


class Adam:
    """The papers' optimiser: torch's, with its memory made at once, so that a saved run can be copied into it."""

    def __init__(self, parameters: dict[str, Tensor], rate: Tensor, beta2: float) -> None:
        self.parameters = parameters
        self.adam = torch.optim.Adam(parameters.values(), rate, (0.9, beta2), capturable=rate.is_cuda)
        for parameter in parameters.values():
            moments = {moment: torch.zeros_like(parameter) for moment in ("exp_avg", "exp_avg_sq")}
            self.adam.state[parameter] = moments | {"step": torch.zeros_like(rate)}

    def step(self) -> None:
        self.adam.step()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{name}.{key}": tensor
            for name, parameter in self.parameters.items()
            for key, tensor in self.adam.state[parameter].items()
        }


def make_optimiser(net: Network, recipe: Recipe, rate: Tensor, slow: dict[str, float]) -> Soap | Adam:
    """`slow` has the share of the rate for some layers, by their first name."""
    parameters: dict[str, Tensor] = {name: weight for name, weight in net.named_parameters() if weight.requires_grad}
    if recipe.optimiser == "adam":
        return Adam(parameters, rate, recipe.beta2)
    return Soap(parameters, {name: slow.get(name.partition(".")[0], 1.0) for name in parameters}, rate, recipe.beta2)
