"""Which device a model runs on, and in what precision. Both change its answers."""

import re
import sys
from pathlib import Path

from biastui.core.errors import InputError
from biastui.engine.specs import ModelSpec

CPU_BATCH, GPU_BATCH = 8, 32

_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_CPU_FACTS = Path("/proc/cpuinfo")


def device_kind(spec: ModelSpec) -> str:
    """`cpu`, `cuda` or `mps`."""
    if spec.device == "cpu":
        return "cpu"
    present = _gpus()
    if spec.device in (None, "auto"):
        return present[0] if present else "cpu"
    if spec.device not in present:
        choices = ", ".join(["cpu", *present, "auto"])
        raise InputError(f"'{spec.label}' sets device = '{spec.device}', which is not here. Choose from: {choices}.")
    return spec.device.partition(":")[0]


def has_bfloat16() -> bool:
    """Whether the CPU computes in it. On others it is emulated, and slower than float32."""
    return _CPU_FACTS.is_file() and bool(re.search(r"\b(?:avx512_|amx_)?bf16\b", _CPU_FACTS.read_text()))


def is_amd() -> bool:
    return _CPU_FACTS.is_file() and "AuthenticAMD" in _CPU_FACTS.read_text()


def _gpus() -> list[str]:
    if sys.platform == "linux" and not any(Path(each).exists() for each in _GPU_DRIVERS):
        return []  # Importing PyTorch takes seconds, and a stored run has no other use for it.
    import torch

    if torch.cuda.is_available():
        return ["cuda", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]
    return ["mps"] if torch.backends.mps.is_available() else []
