"""SOAP (Vyas et al., 2024), which is Adam in the eigenbasis of each weight's gradients.

This version can be captured in a CUDA graph: `step` has no branch, counter or decomposition in it. The bases are
refreshed separately, on the CPU.
"""

from collections import defaultdict

import torch
from torch import Tensor

# Stacked tensors are (parameters, outputs, inputs, kernel taps). These have an einsum for each of the last three axes.
ROTATION_EINSUMS = ("gabc,gax->gxbc", "gabc,gbx->gaxc", "gabc,gcx->gabx")
GRAM_EINSUMS = ("gabc,gxbc->gax", "gabc,gaxc->gbx", "gabc,gabx->gcx")
LONGEST_ROTATED_AXIS = 256
BETA1 = 0.95
GRAM_BETA = 0.995
WEIGHT_DECAY = 0.03


class ParameterStack:
    """Parameters of one shape and learning rate. They are updated as one tensor, so that a step takes few kernels."""

    def __init__(self, parameters: list[Tensor], rate_factor: float) -> None:
        self.parameters = parameters
        self.rate_factor = rate_factor
        first = parameters[0]
        is_kernel = first.ndim == 4
        self.weight_decay = WEIGHT_DECAY if is_kernel and rate_factor == 1 else 0.0
        shape = (first.shape[0], first.shape[1], first[0, 0].numel()) if is_kernel else (first.numel(), 1, 1)
        self.first_moment = first.new_zeros(len(parameters), *shape)
        self.second_moment = first.new_zeros(len(parameters), *shape)  # in the rotated basis
        self.bases = {
            axis: torch.eye(length, device=first.device).repeat(len(parameters), 1, 1)
            for axis, length in enumerate(shape)
            if is_kernel and 1 < length <= LONGEST_ROTATED_AXIS
        }
        self.grams = {axis: torch.zeros_like(basis) for axis, basis in self.bases.items()}

    def rotate(self, stacked: Tensor, inverse: bool = False) -> Tensor:
        """Express a stacked tensor in the eigenbases, or with `inverse` bring it back."""
        for axis, basis in self.bases.items():
            stacked = torch.einsum(ROTATION_EINSUMS[axis], stacked, basis.mT if inverse else basis)
        return stacked

    def step(self, rate: Tensor, beta2: float) -> None:
        grads = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        grad = torch.stack(grads).reshape(self.first_moment.shape).nan_to_num(nan=0, posinf=0, neginf=0)
        for axis, gram in self.grams.items():
            gram.lerp_(torch.einsum(GRAM_EINSUMS[axis], grad, grad), 1 - GRAM_BETA)
        self.first_moment.lerp_(grad, 1 - BETA1)
        self.second_moment.lerp_(self.rotate(grad).square(), 1 - beta2)
        rotated_update = self.rotate(self.first_moment) / (self.second_moment.sqrt() + 1e-15)
        # The clamp stands in for Adam's bias correction, and limits the first steps in a refreshed basis.
        update = self.rotate(rotated_update.clamp(-1, 1), inverse=True)
        weights = torch.stack(self.parameters)
        weights -= rate * self.rate_factor * (update.reshape(weights.shape) + self.weight_decay * weights)
        torch._foreach_copy_(self.parameters, list(weights.unbind()))


class Soap:
    """The optimiser. Each parameter moves at its factor times `rate`, a tensor that the caller changes in place."""

    def __init__(
        self, parameters: dict[str, Tensor], rate_factors: dict[str, float], rate: Tensor, beta2: float
    ) -> None:
        self.rate = rate
        self.beta2 = beta2
        groups = defaultdict(list)
        for name, parameter in parameters.items():
            groups[parameter.shape, rate_factors[name]].append(name)
        self.stacks: dict[str, ParameterStack] = {}  # by the name of the first parameter in each
        for (_, rate_factor), names in groups.items():
            self.stacks[names[0]] = ParameterStack([parameters[name] for name in names], rate_factor)

    @torch.no_grad()
    def step(self) -> None:
        for stack in self.stacks.values():
            stack.step(self.rate, self.beta2)

    def tensors(self) -> dict[str, Tensor]:
        """Return the optimiser's state, under the names that it has in a state file."""
        state = {}
        for name, stack in self.stacks.items():
            state[f"{name}.mean"] = stack.first_moment
            state[f"{name}.square"] = stack.second_moment
            for axis in stack.bases:
                state[f"{name}.basis{axis}"] = stack.bases[axis]
                state[f"{name}.gram{axis}"] = stack.grams[axis]
        return state

    def bases(self) -> list[Tensor]:
        return [basis for stack in self.stacks.values() for basis in stack.bases.values()]

    def copy_grams(self) -> list[Tensor]:
        """Copy the Gram matrices of the gradients to the CPU, for `refresh_bases`."""
        return [gram.to("cpu", copy=True) for stack in self.stacks.values() for gram in stack.grams.values()]

    def refresh_bases(self, grams: list[Tensor]) -> None:
        """Replace the bases by the eigenvectors of `grams`."""
        # All are found before any is copied, since a copy waits for the steps that a GPU is still working through.
        new_bases = [torch.linalg.eigh(gram.nan_to_num().double()).eigenvectors.float() for gram in grams]
        for basis, new_basis in zip(self.bases(), new_bases, strict=True):
            basis.copy_(new_basis)
