"""A network that takes steps: batch, loss, gradients, update."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from sr.errors import ModelError
from sr.models.devices import fastest_dtype
from sr.nets import Network, sampler
from training import cuda, processes
from training.architectures import architecture_of
from training.optimisers import make_optimiser
from training.pool import Pool
from training.recipes import Recipe
from training.soap import Soap


class Learner:
    def __init__(self, net: Network, recipe: Recipe, pool: Pool) -> None:
        self.device = device = pool.tiles.device
        self.net: Network = net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe, self.pool = recipe, pool
        self.rate, self.loss_sum = torch.zeros((), device=device), torch.zeros((), device=device)
        self.bfloat16 = recipe.precision == "auto" and has_bfloat16(device)
        architecture = architecture_of(recipe)
        objective = architecture.objective(net, recipe)
        self.optimiser = make_optimiser(net, recipe, self.rate, architecture.slow_layers(net.settings))
        if device.type == "cuda" and sampler.use_triton:
            cuda.compile_blocks(objective, architecture.compiled_blocks(net))
        self.objective: nn.Module = objective
        self.take_step: Callable[[], None] = self.step
        if processes.count() > 1:
            self.objective = DistributedDataParallel(objective)
        elif device.type == "cuda":
            before = {name: tensor.clone() for name, tensor in self.tensors().items()}
            self.take_step = cuda.captured(self.step)
            self.restore(before)

    def step(self) -> None:
        """Nothing here waits for the device or copies to it."""
        low, truth = self.pool.draw(self.recipe)
        with torch.autocast(low.device.type, torch.bfloat16, self.bfloat16, cache_enabled=False):
            loss = self.objective(low, truth)
        loss.backward()
        self.optimiser.step()
        self.net.zero_grad()
        self.loss_sum += loss.detach()

    def take_round(self, rates: list[float]) -> float:
        """A step at each rate. Gives their mean loss, over all processes."""
        soap = self.optimiser if isinstance(self.optimiser, Soap) else None
        snapshot = soap.snapshot() if soap else []
        self.loss_sum.zero_()
        for rate in rates:
            self.rate.fill_(rate)
            self.take_step()
        if soap:
            soap.refresh(snapshot)
            processes.follow_leader(soap.bases())  # unlike CPUs find unlike eigenvectors, and the weights would part
        return processes.mean(self.loss_sum) / len(rates)

    def tensors(self) -> dict[str, Tensor]:
        """All that a later step depends on: the tensors themselves, not copies."""
        parts = {"net": self.net.state_dict(), "optimiser": self.optimiser.tensors()}
        return {f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}

    def restore(self, saved: dict[str, Tensor]) -> None:
        for name, tensor in self.tensors().items():
            if name not in saved or saved[name].shape != tensor.shape:
                raise ModelError(f"the saved run's {name} does not fit its recipe; choose another --out")
            tensor.copy_(saved[name])


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Half precision will not do, as its gradients underflow."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return fastest_dtype(device) == torch.bfloat16
