"""The model card that a bundle carries."""

from collections.abc import Mapping

from scopeline_models.runtime.manifest import Manifest
from scopeline_models.runtime.scan_manifest import ScanManifest


def model_card(manifest: Manifest | ScanManifest, sections: Mapping[str, str]) -> str:
    """`sections` maps a heading to Markdown, in which users' words have been through `plain`."""
    opening = f"A research model, not a medical device. {plain(manifest.caution)}".strip()
    parts = [f"# {plain(manifest.name)}", opening]
    parts += (part for heading, text in sections.items() for part in (f"## {heading}", text))
    return "\n\n".join(parts) + "\n"


def plain(text: str) -> str:
    return "".join(f"\\{letter}" if letter in "\\`*_[]<>|" else letter for letter in text)
