"""`sampler.warp` as one Triton kernel over channels-last features: one pass forward, and one backward."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

PIXELS_PER_PROGRAM = 16


@triton.jit
def _kernel(  # type: ignore[no-untyped-def]  # Triton reads annotations as the types of its own language
    features, offsets, samples, features_grad, offsets_grad, pixels, height, width,
    MAPS: tl.constexpr, KEEP: tl.constexpr, CHANNELS: tl.constexpr, LANES: tl.constexpr, PIXELS: tl.constexpr,
    BACKWARD: tl.constexpr,
):  # fmt: skip
    """Forward, this writes `samples`. Backward, `samples` holds their gradient, and this writes the other two."""
    p = tl.program_id(0).to(tl.int64) * PIXELS + tl.arange(0, PIXELS)
    c = tl.arange(0, LANES)[None, :]
    real = p < pixels
    mask = real[:, None] & (c < CHANNELS)
    column, row = p % width, (p // width) % height
    out = samples + p[:, None] * ((MAPS + KEEP) * CHANNELS) + c
    if KEEP == 1 and not BACKWARD:
        tl.store(out, tl.load(features + p[:, None] * CHANNELS + c, mask=mask), mask=mask)
    for k in range(MAPS):
        pair = p * (2 * MAPS) + 2 * k
        dx = tl.load(offsets + pair, mask=real, other=0.0)
        dy = tl.load(offsets + pair + 1, mask=real, other=0.0)
        right, below = dx - tl.floor(dx), dy - tl.floor(dy)
        left, top = tl.floor(dx).to(tl.int32), tl.floor(dy).to(tl.int32)
        total = tl.zeros((PIXELS, LANES), tl.float32)  # the sample, or backward its slope in x
        slope_y = tl.zeros((PIXELS, LANES), tl.float32)
        if BACKWARD:
            grad = tl.load(out + (k + KEEP) * CHANNELS, mask=mask, other=0.0).to(tl.float32)
        for j in tl.static_range(2):
            for i in tl.static_range(2):
                x, y = column + left + i, row + top + j
                inside = mask & ((x >= 0) & (x < width) & (y >= 0) & (y < height))[:, None]
                at = (p + (top + j) * width + left + i)[:, None] * CHANNELS + c
                weight_x = (right * (2 * i - 1) + (1 - i))[:, None]
                weight_y = (below * (2 * j - 1) + (1 - j))[:, None]
                value = tl.load(features + at, mask=inside, other=0.0).to(tl.float32)
                if BACKWARD:
                    tl.atomic_add(features_grad + at, weight_x * weight_y * grad, mask=inside, sem="relaxed")
                    total += (2 * i - 1) * weight_y * value
                    slope_y += (2 * j - 1) * weight_x * value
                else:
                    total += weight_x * weight_y * value
        if BACKWARD:
            tl.store(offsets_grad + pair, tl.sum(total * grad, 1), mask=real)
            tl.store(offsets_grad + pair + 1, tl.sum(slope_y * grad, 1), mask=real)
        else:
            tl.store(out + (k + KEEP) * CHANNELS, total.to(samples.dtype.element_ty), mask=mask)


def _launch(features: Tensor, offsets: Tensor, samples: Tensor, keep: bool, *grads: Tensor) -> None:
    """Run the kernel on tensors (N, H, W, C): backward if the two `grads` are given, and forward otherwise."""
    n, height, width, channels = features.shape
    pixels = n * height * width
    with torch.cuda.device_of(features):
        _kernel[(triton.cdiv(pixels, PIXELS_PER_PROGRAM),)](
            features.contiguous(), offsets.contiguous(), samples, *(grads or (samples, samples)), pixels, height, width,
            offsets.shape[-1] // 2, int(keep), channels, triton.next_power_of_2(channels), PIXELS_PER_PROGRAM,
            bool(grads),
        )  # fmt: skip


def _empty_samples(features: Tensor, offsets: Tensor, keep: bool) -> Tensor:
    return features.new_empty(*features.shape[:3], (offsets.shape[-1] // 2 + keep) * features.shape[-1])


def _zero_grads(features: Tensor, offsets: Tensor, grad: Tensor, keep: bool) -> tuple[Tensor, Tensor]:
    return offsets.new_zeros(features.shape), offsets.new_zeros(offsets.shape)


@torch.library.custom_op("sr::warp", mutates_args=())
def _forward(features: Tensor, offsets: Tensor, keep: bool) -> Tensor:
    samples = _empty_samples(features, offsets, keep)
    _launch(features, offsets, samples, keep)
    return samples


@torch.library.custom_op("sr::warp_backward", mutates_args=())
def _backward(features: Tensor, offsets: Tensor, grad: Tensor, keep: bool) -> tuple[Tensor, Tensor]:
    grads = _zero_grads(features, offsets, grad, keep)
    _launch(features, offsets, grad.contiguous(), keep, *grads)
    return grads


def _save_for_backward(ctx: Any, inputs: tuple[Tensor, Tensor, bool], output: Tensor) -> None:
    features, offsets, ctx.keep = inputs
    ctx.save_for_backward(features, offsets)


def _gradients(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
    features, offsets = ctx.saved_tensors
    features_grad, offsets_grad = _backward(features, offsets, grad, ctx.keep)
    if ctx.keep:
        features_grad = features_grad + grad[..., : features.shape[-1]]
    return features_grad.to(features.dtype), offsets_grad, None


_forward.register_fake(_empty_samples)
_backward.register_fake(_zero_grads)
_forward.register_autograd(_gradients, setup_context=_save_for_backward)


def fused_warp(features: Tensor, offsets: Tensor, keep: bool) -> Tensor:
    """Do what `sampler.warp` does, on CUDA."""
    features = features.permute(0, 2, 3, 1).contiguous()
    offsets = offsets.float().permute(0, 2, 3, 1).contiguous()
    return _forward(features, offsets, keep).permute(0, 3, 1, 2)
