"""The processor, and whether INT8 suits it."""

import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

_VECTOR_FEATURES = ("avx2", "avx512f", "avx512_vnni", "avx_vnni")
_ZEN_3_FAMILY = 25


@cache
def processor_name() -> str:
    """With its family and features, since a virtual machine may hide its model."""
    if sys.platform == "darwin":
        brand = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.check_output(brand, text=True).strip()
    if sys.platform != "linux":
        return platform.processor()
    first_core = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    facts = dict(re.findall(r"^(.*?)\s*: (.*)", first_core, re.MULTILINE))
    if "cpu family" not in facts:
        return platform.machine()
    features = [flag for flag in _VECTOR_FEATURES if flag in facts["flags"].split()]
    return ", ".join([facts["model name"], f"Family {facts['cpu family']}", *features])


def gains_from_int8(name: str) -> bool:
    """Before Zen 3, AMD's processors multiply bytes no faster than floats.

    Timing both graphs would tell too, but then a busy moment could change the masks.
    """
    family = re.search(r"Family (\d+)", name)
    is_amd = re.search(r"\bAMD\b|AuthenticAMD", name)
    return not (is_amd and family and int(family[1]) < _ZEN_3_FAMILY)
