"""What a scan model outlines. It loads nothing else, for the command line."""

from enum import StrEnum

ORGANS = ("lung", "heart", "spinal_canal")
"""Those of the study."""


class ScanTask(StrEnum):
    KIDNEY = "kidney"
    ORGANS = "organs"
    GTV = "gtv"
    CTV = "ctv"

    @property
    def command(self) -> str:
        return "kidney" if self is ScanTask.KIDNEY else "targets"
