"""Take training steps: draw a batch, compute the loss and its gradients, and update the weights."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from sr.errors import ModelError
from sr.models.devices import fastest_dtype
from sr.nets import Network, sampler

from . import cuda, processes
from .architectures import architecture_of
from .optimisers import make_optimiser
from .pool import Pool
from .recipes import Recipe
from .soap import Soap


class Learner:
    """A network with its loss and optimiser, on the device of the pool that it draws batches from."""

    def __init__(self, net: Network, recipe: Recipe, pool: Pool) -> None:
        self.device = pool.tiles.device
        self.net: Network = net.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe = recipe
        self.pool = pool
        self.use_bfloat16 = recipe.precision == "auto" and has_bfloat16(self.device)
        # These are tensors that change in place, so that a CUDA graph sees their new values.
        self.rate = torch.zeros((), device=self.device)
        self.loss_sum = torch.zeros((), device=self.device)

        architecture = architecture_of(recipe)
        self.loss_module: nn.Module = architecture.loss_module(net, recipe)
        self.optimiser = make_optimiser(net, recipe, self.rate, architecture.slow_layers(net.settings))
        if self.device.type == "cuda" and sampler.use_triton:
            cuda.compile_blocks(self.loss_module, architecture.compiled_blocks(net))

        self.take_step: Callable[[], None] = self.step
        if processes.count() > 1:
            self.loss_module = DistributedDataParallel(self.loss_module)
        elif self.device.type == "cuda":
            # Capturing takes real steps, which are then undone.
            before = {name: tensor.clone() for name, tensor in self.tensors().items()}
            self.take_step = cuda.capture_graph(self.step)
            self.restore(before)

    def step(self) -> None:
        """Train on one batch. For a CUDA graph's sake, nothing here may wait for the device or copy to it."""
        low, truth = self.pool.draw(self.recipe)
        with torch.autocast(low.device.type, torch.bfloat16, enabled=self.use_bfloat16, cache_enabled=False):
            loss = self.loss_module(low, truth)
        loss.backward()
        self.optimiser.step()
        self.net.zero_grad()
        self.loss_sum += loss.detach()

    def take_round(self, rates: list[float]) -> float:
        """Take a step at each learning rate, and return the mean loss over the steps and the processes."""
        soap = self.optimiser if isinstance(self.optimiser, Soap) else None
        # Copied before the steps are queued, so that the CPU can decompose them while a GPU works.
        grams = soap.copy_grams() if soap else []
        self.loss_sum.zero_()
        for rate in rates:
            self.rate.fill_(rate)
            self.take_step()
        if soap:
            soap.refresh_bases(grams)
            # Different CPUs find different eigenvectors, and the processes' weights would then drift apart.
            processes.broadcast_tensors(soap.bases())
        return processes.mean(self.loss_sum) / len(rates)

    def tensors(self) -> dict[str, Tensor]:
        """Return the weights and the optimiser's state, by their names in a state file. They are not copies."""
        weights = {f"net.{name}": tensor for name, tensor in self.net.state_dict().items()}
        optimiser_state = {f"optimiser.{name}": tensor for name, tensor in self.optimiser.tensors().items()}
        return weights | optimiser_state

    def restore(self, saved: dict[str, Tensor]) -> None:
        """Copy saved values into the weights and the optimiser's state."""
        for name, tensor in self.tensors().items():
            if name not in saved or saved[name].shape != tensor.shape:
                raise ModelError(f"the saved run's {name} does not fit its recipe; choose another --out")
            tensor.copy_(saved[name])


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether the device has bfloat16 in hardware. float16 is no substitute, as its gradients underflow."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return fastest_dtype(device) == torch.bfloat16
