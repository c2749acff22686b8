from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from sr.imaging.metrics import DEVIATIONS, frm
from sr.nets import build
from training.architectures import architecture_of
from training.learner import Learner
from training.pool import PairPool, TruthPool
from training.recipes import RECIPES
from training.settings import override
from training.soap import Soap

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def small(name, *settings):
    return override(RECIPES[name], ["width=8", "batch=4", "size=16", *settings])


def stirred(recipe):
    """A network whose zeroed layers are so no longer."""
    torch.manual_seed(0)
    net = build(recipe.net).requires_grad_(False)
    for weight in net.parameters():
        weight += 0.01 * torch.randn_like(weight)
    return net


def tiles(device="cpu", pairs=False):
    """A pool of random ones. With `pairs`, they are deep, and have real inputs."""
    folder = SimpleNamespace(side=128, is_deep=pairs)
    stream = SimpleNamespace(folder=folder, tiles_per_pass=2)
    pool = PairPool(stream, 2, 4, torch.device(device)) if pairs else TruthPool(stream, 2, torch.device(device))
    pool.tiles.random_()
    if pairs:
        pool.inputs.random_()
    return pool


def with_loss(net, recipe):
    return architecture_of(recipe).loss_module(net, recipe)


@pytest.mark.parametrize("modules", [0, 1, 8])
def test_schns_loss_is_equation_4(modules):
    recipe = small("schn-paper", f"modules={modules}")
    net, low, truth = stirred(recipe), torch.rand(4, 3, 8, 8), torch.rand(4, 3, 32, 32)
    earlier = sum((net(low, stop=stop) - truth).abs().mean() for stop in range(1, modules))
    torch.testing.assert_close(with_loss(net, recipe)(low, truth), 0.05 * earlier + (net(low) - truth).abs().mean())


def test_freqnets_loss_is_what_frm_measures():
    recipe = small("freqnet-x4", "region=10", "loss=rings", "share=0")
    net, low, truth = stirred(recipe), torch.rand(1, 3, 16, 16), torch.rand(1, 3, 64, 64)
    net.std.copy_(torch.tensor(DEVIATIONS).view(-1, 1, 1))
    torch.testing.assert_close(-10 * with_loss(net, recipe)(low, truth).log10(), frm(net(low), truth)[0])


def test_with_a_share_each_branch_is_trained_to_give_the_whole_answer():
    recipe = small("freqnet-x4", "region=10", "loss=rings")
    net, low, truth = stirred(recipe), torch.rand(1, 3, 16, 16), torch.rand(1, 3, 64, 64)
    net.std.copy_(torch.tensor(DEVIATIONS).view(-1, 1, 1))
    alone = [10 ** (-frm(net(low, off={branch}), truth)[0] / 10) for branch in net.branches]
    torch.testing.assert_close(with_loss(net, recipe)(low, truth), sum(alone) / 2)


@pytest.mark.parametrize("shape", [(8, 8, 1, 1), (1, 4, 3, 3)])
def test_soap_is_adam_in_the_singular_vectors_of_the_gradient(shape):
    """There a steady gradient is diagonal, and Adam's step is its sign."""
    torch.manual_seed(0)
    weight, rate = torch.zeros(shape), torch.zeros(())
    weight.grad = torch.randn(shape)
    soap = Soap({"weight": weight}, {"weight": 0.5}, rate, beta2=0.5)
    soap.step()
    soap.refresh_bases(soap.copy_grams())
    for _ in range(150):
        soap.step()
    rate.fill_(2)
    soap.step()
    grad = weight.grad.view(shape[1], -1)
    left, _, right = torch.linalg.svd(grad, full_matrices=False)
    torch.testing.assert_close(
        (left.T @ weight.view_as(grad) @ right.T).diag(), -torch.ones(len(left)), atol=0.01, rtol=0
    )


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **(options or {}))
        self.seen.append((str(operation), getattr(result, "shape", None)))
        return result


@pytest.mark.parametrize(
    ("name", "pairs"),
    [("photo-x4", False), ("schn-an-x2", False), ("freqnet-x4", False), ("quick-x4", False), ("quick-x4", True)],
)
def test_a_step_is_always_the_same_operations_and_none_involves_the_host(name, pairs):
    """What a CUDA graph needs. It neither reads a value back, nor makes a tensor of Python numbers."""
    recipe = small(name, "precision=fp32", *["modules=2"] * (name in ("photo-x4", "schn-an-x2")))
    learner = Learner(build(recipe.net), recipe, tiles(pairs=pairs))
    learner.step()
    with Operations() as first:
        learner.step()
    with Operations() as second:
        learner.step()
    assert first.seen == second.seen
    reading, from_python = ("_local_scalar_dense", "nonzero"), ("lift_fresh",)
    assert [name for name, _ in first.seen if name.split(".")[1] in reading + from_python] == []


@needs_cuda
@pytest.mark.parametrize(
    ("name", "pairs"), [("photo-x4", False), ("freqnet-x4", False), ("schn-paper", False), ("quick-x4", True)]
)
def test_the_cuda_graph_takes_the_same_steps_as_plain_code(name, pairs):
    recipe = small(name, "precision=fp32")
    learner = Learner(build(recipe.net), recipe, tiles("cuda", pairs))
    start, losses = {name: tensor.clone() for name, tensor in learner.tensors().items()}, []
    for take_step in (learner.take_step, learner.step):
        learner.restore(start)
        learner.take_step = take_step
        torch.manual_seed(0)
        losses.append([learner.take_round([recipe.rate] * 5) for _ in range(3)])
    assert len(set(losses[0])) == 3
    assert losses[0] == pytest.approx(losses[1], rel=0.01)


@needs_cuda
@pytest.mark.parametrize("recipe", ["photo-x4", "freqnet-x4"])
def test_a_run_on_cuda_resumes(train, tmp_path, recipe):
    for steps in (20, 40):
        assert train(recipe, tmp_path, "--steps", steps, "device=cuda") == 0
