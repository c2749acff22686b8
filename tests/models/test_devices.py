"""Devices that misbehave, by stand-ins."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import pytest
import torch

import sr
from sr.models import devices, open_model
from sr.nets import sampler


@pytest.fixture
def gpu(monkeypatch):
    """A CUDA device whose runs go through the given function of the right result."""
    runs = []

    def install(behave):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(sampler, "use_triton", True)
        monkeypatch.setattr(devices, "_run_on", lambda device, net, image: runs.append(device) or behave(net(image)))
        return runs

    for cached in (devices._device_or_cpu, devices._find_fault):
        cached.cache_clear()
    yield install
    for cached in (devices._device_or_cpu, devices._find_fault):
        cached.cache_clear()


def fail(words):
    raise RuntimeError(f"{words}\nand a long story")


@pytest.mark.filterwarnings("error")
def test_a_good_gpu_is_tried_once(gpu):
    runs, state = gpu(lambda result: result), torch.get_rng_state()
    assert devices.pick_device() == devices.pick_device("cuda") == torch.device("cuda:0")
    assert len(runs) == 1 and sampler.use_triton and torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (lambda result: fail("Python.h: no such file"), "Python.h: no such file"),
        (lambda result: result.flip(3), "differs"),
    ],
)
def test_a_bad_triton_kernel_gives_way_to_the_plain_sampler(gpu, fault, why):
    gpu(lambda result: fault(result) if sampler.use_triton else result)
    with pytest.warns(UserWarning, match=rf"^using the plain sampler[^\n]*{why}[^\n]*$"):
        assert devices.pick_device().type == "cuda"
    assert not sampler.use_triton


def test_a_gpu_with_no_kernels_gives_way_to_the_cpu_unless_it_was_named(gpu):
    gpu(lambda result: fail("no kernel image is available"))
    with pytest.warns(
        UserWarning, match=r"^using the CPU, as cuda:0 cannot be used: no kernel image is available$"
    ) as said:
        assert devices.pick_device() == devices.pick_device() == torch.device("cpu")
    assert len(said) == 1
    with pytest.raises(sr.SettingError, match="cuda:0 cannot be used: no kernel image"):
        devices.pick_device("cuda")


def test_no_two_threads_are_ever_on_mps_at_once(monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_: nullcontext())
    model, inside, most = replace(open_model("bicubic"), device=torch.device("mps")), [], []

    def work(_):
        with model.running():
            inside.append(threading.get_ident())
            time.sleep(0.005)
            most.append(len(inside))
            inside.pop()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(12)))
    assert set(most) == {1}


def test_nothing_pads_more_than_two_dimensions_which_mps_warns_of(low, monkeypatch):
    lengths, real = set(), torch.nn.functional.pad
    monkeypatch.setattr(
        torch.nn.functional, "pad", lambda image, pad, *a, **k: lengths.add(len(pad)) or real(image, pad, *a, **k)
    )
    for model in ("photo", "freqnet", "quick"):
        sr.upscale(low, model)
    assert max(lengths) == 4


def test_the_list_of_models_names_the_device(cli):
    assert "Device: CPU, in " in cli("models", "--device", "cpu")[1]


def test_convolutions_on_cuda_are_in_full_float32_and_the_callers_setting_comes_back():
    convolutions = torch.backends.cudnn.conv
    assert convolutions.fp32_precision == "tf32"  # torch's default
    cuda = torch.device("cuda")
    with devices.using(cuda):
        with ThreadPoolExecutor(1) as pool, devices.using(cuda):
            assert pool.submit(lambda: convolutions.fp32_precision).result() == "ieee"
        assert convolutions.fp32_precision == "ieee"
    assert convolutions.fp32_precision == "tf32"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_16_bit_picture_on_the_gpu_keeps_its_depth(photo):
    deep = photo.astype("uint16") * 257
    on_gpu, on_cpu = (sr.upscale(deep, "quick", device=name, precision="fp32").frames[0] for name in ("cuda", "cpu"))
    assert abs(on_gpu.astype(int) - on_cpu).max() <= 2
