"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each weight's gradients, in a form that a CUDA graph can hold.

`step` has no branch, counter or decomposition in it. The bases are renewed apart from it, on the CPU.
"""

from collections import defaultdict

import torch
from torch import Tensor

# A stack is (parameters, outputs, inputs, taps). For each of its last three axes:
ROTATE = ("gabc,gax->gxbc", "gabc,gbx->gaxc", "gabc,gcx->gabx")
GRAM = ("gabc,gxbc->gax", "gabc,gaxc->gbx", "gabc,gabx->gcx")
LONGEST_AXIS = 256  # a longer one is not rotated
BETA1 = 0.95
GRAM_BETA = 0.995
WEIGHT_DECAY = 0.03


class Stack:
    """Parameters of one shape and rate, updated together, so that a step takes few kernels."""

    def __init__(self, parameters: list[Tensor], rate: float) -> None:
        first, count = parameters[0], len(parameters)
        is_kernel = first.ndim == 4
        self.parameters, self.rate = parameters, rate
        self.decay = WEIGHT_DECAY if is_kernel and rate == 1 else 0.0
        shape = (*first.shape[:2], first[0, 0].numel()) if is_kernel else (first.numel(), 1, 1)
        self.mean, self.square = first.new_zeros(count, *shape), first.new_zeros(count, *shape)
        self.bases = {
            axis: torch.eye(length, device=first.device).repeat(count, 1, 1)
            for axis, length in enumerate(shape)
            if is_kernel and 1 < length <= LONGEST_AXIS
        }
        self.grams = {axis: torch.zeros_like(basis) for axis, basis in self.bases.items()}

    def turned(self, x: Tensor, back: bool = False) -> Tensor:
        for axis, basis in self.bases.items():
            x = torch.einsum(ROTATE[axis], x, basis.mT if back else basis)
        return x

    def step(self, rate: Tensor, beta2: float) -> None:
        grads = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        grad = torch.stack(grads).reshape(self.mean.shape).nan_to_num(0, 0, 0)
        for axis, gram in self.grams.items():
            gram.lerp_(torch.einsum(GRAM[axis], grad, grad), 1 - GRAM_BETA)
        self.mean.lerp_(grad, 1 - BETA1)
        self.square.lerp_(self.turned(grad).square(), 1 - beta2)
        # The clamp stands in for Adam's bias correction, and tames the first steps in a renewed basis.
        update = self.turned((self.turned(self.mean) / (self.square.sqrt() + 1e-15)).clamp(-1, 1), back=True)
        weights = torch.stack(self.parameters)
        weights -= rate * self.rate * (update.reshape(weights.shape) + self.decay * weights)
        torch._foreach_copy_(self.parameters, list(weights.unbind()))


class Soap:
    def __init__(self, parameters: dict[str, Tensor], shares: dict[str, float], rate: Tensor, beta2: float) -> None:
        """Each of `parameters` moves at its share of `rate`, which the caller changes in place."""
        alike = defaultdict(list)
        for name, parameter in parameters.items():
            alike[parameter.shape, shares[name]].append(name)
        self.stacks = {
            names[0]: Stack([parameters[name] for name in names], share) for (_, share), names in alike.items()
        }
        self.rate, self.beta2 = rate, beta2

    @torch.no_grad()
    def step(self) -> None:
        for stack in self.stacks.values():
            stack.step(self.rate, self.beta2)

    def tensors(self) -> dict[str, Tensor]:
        """All that it remembers, under the name of each stack's first parameter."""
        found: dict[str, Tensor] = {}
        for name, stack in self.stacks.items():
            found |= {f"{name}.mean": stack.mean, f"{name}.square": stack.square}
            found |= {f"{name}.basis{axis}": basis for axis, basis in stack.bases.items()}
            found |= {f"{name}.gram{axis}": gram for axis, gram in stack.grams.items()}
        return found

    def bases(self) -> list[Tensor]:
        return [basis for stack in self.stacks.values() for basis in stack.bases.values()]

    def snapshot(self) -> list[Tensor]:
        """The statistics as they stand, on the CPU, for `refresh`."""
        return [gram.to("cpu", copy=True) for stack in self.stacks.values() for gram in stack.grams.values()]

    def refresh(self, snapshot: list[Tensor]) -> None:
        """Renew the bases. The CPU finds them all while a GPU works through the steps already queued."""
        fresh = [torch.linalg.eigh(gram.nan_to_num().double()).eigenvectors.float() for gram in snapshot]
        for basis, new in zip(self.bases(), fresh, strict=True):
            basis.copy_(new)
