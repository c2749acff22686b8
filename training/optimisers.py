"""Make a recipe's optimiser. For a CUDA graph, each reads its rate from a tensor and updates its state in place."""

import torch
from torch import Tensor

from sr.nets import Network

from .recipes import Recipe
from .soap import Soap


class Adam:
    """The papers' optimiser. This is torch's, with its state made at once so that a saved run can be copied into it."""

    def __init__(self, parameters: dict[str, Tensor], rate: Tensor, beta2: float) -> None:
        self.parameters = parameters
        self.adam = torch.optim.Adam(parameters.values(), lr=rate, betas=(0.9, beta2), capturable=rate.is_cuda)
        for parameter in parameters.values():
            self.adam.state[parameter] = {
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": torch.zeros_like(parameter),
                "step": torch.zeros_like(rate),
            }

    def step(self) -> None:
        self.adam.step()

    def tensors(self) -> dict[str, Tensor]:
        """Return the optimiser's state, under the names that it has in a state file."""
        return {
            f"{name}.{key}": tensor
            for name, parameter in self.parameters.items()
            for key, tensor in self.adam.state[parameter].items()
        }


def make_optimiser(net: Network, recipe: Recipe, rate: Tensor, slow_layers: dict[str, float]) -> Soap | Adam:
    """Make the optimiser of the trainable weights. `slow_layers` maps top-level layers to factors on SOAP's rate."""
    parameters: dict[str, Tensor] = {name: weight for name, weight in net.named_parameters() if weight.requires_grad}
    if recipe.optimiser == "adam":
        return Adam(parameters, rate, recipe.beta2)
    rate_factors = {name: slow_layers.get(name.split(".")[0], 1.0) for name in parameters}
    return Soap(parameters, rate_factors, rate, recipe.beta2)
