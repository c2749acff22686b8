"""Tables in the docs are written by commands, each between two comments that bear its name."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

ROOT = Path(__file__).parents[1]


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(name: str, text: str) -> None:
    """Print `text`, and put it wherever a page has `<!-- name -->` and `<!-- /name -->`."""
    print(f"{text}\n", flush=True)
    for page in (ROOT / "README.md", ROOT / "checkpoints/README.md", *ROOT.glob("docs/*.md")):
        old = page.read_text(encoding="utf-8")
        new = re.sub(f"(?s)(?<=<!-- {name} -->).*?(?=<!-- /{name} -->)", lambda _: f"\n{text}\n", old)
        if new != old:
            page.write_text(new, encoding="utf-8")


def hardware() -> str:
    capabilities = torch.backends.cpu.get_cpu_capability()
    gpu = f", {torch.cuda.get_device_name()}" if torch.cuda.is_available() else ", no GPU"
    return f"{os.cpu_count()} {platform.machine()} cores with {capabilities}{gpu}, and torch {torch.__version__}"
