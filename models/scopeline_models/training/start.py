"""The network and weights that a run starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from safetensors import safe_open
from safetensors.torch import load_file

from scopeline_models.datasets.names import label_key
from scopeline_models.errors import ScopelineError
from scopeline_models.networks.architecture import SIDE_STEP, Architecture, Network, Preprocess
from scopeline_models.networks.build import build_network
from scopeline_models.networks.deployed import Deployed, is_head
from scopeline_models.networks.small_unet import SmallUNet
from scopeline_models.runtime.bundle import STARTER, Bundle, load_bundle
from scopeline_models.runtime.modality import Modality
from scopeline_models.training.export import WEIGHTS_FILE
from scopeline_models.training.recipe import IMAGENET, RANDOM, Recipe
from scopeline_models.training.syllabus import Syllabus

_SIDE = 288
_HEAD_HASTE = 20.0
_USUAL_STARTS = {Network.SMALL: STARTER, Network.UNEXT: RANDOM, Network.FCN_8S: RANDOM}


@dataclass(frozen=True)
class Start:
    name: str
    bundle: Bundle | None
    architecture: Architecture
    preprocess: Preprocess
    side: int
    plain: bool

    @classmethod
    def of(cls, recipe: Recipe) -> "Start":
        architecture, preprocess = recipe.architecture or Architecture(), recipe.preprocess
        name = recipe.start or _USUAL_STARTS.get(architecture.network, IMAGENET)
        bundle, side = None, _SIDE
        if name not in (IMAGENET, RANDOM):
            bundle = load_bundle(name)
            architecture, preprocess = _described(bundle, recipe.architecture)
            side = bundle.manifest.input_size[0]
        elif name == IMAGENET and _USUAL_STARTS.get(architecture.network) == RANDOM:
            raise ScopelineError(
                f"{architecture.name} has no pretrained encoder; leave out --start."
            )
        side = checked_side(recipe.side or side)
        return cls(name, bundle, architecture, preprocess, side, recipe.plain)

    @property
    def in_words(self) -> str:
        if self.bundle:
            return f"the model '{self.bundle.manifest.name}'"
        return "an ImageNet-pretrained encoder" if self.name == IMAGENET else "random weights"

    def adapted(self, recipe: Recipe, classes: Sequence[str]) -> Recipe:
        """Classes that start as copies of one must part quickly, or each outlines the others."""
        copies = self.bundle and len(classes) > 1 and not self.plain
        return replace(recipe, head_haste=_HEAD_HASTE) if copies else recipe

    def model(self, syllabus: Syllabus, *, weights: bool = True) -> Deployed:
        """Without `weights`, nothing is read or downloaded."""
        pretrained, outlined = weights and self.name == IMAGENET, len(syllabus.outlined)
        network = build_network(self.architecture, classes=outlined or 1, pretrained=pretrained)
        model = Deployed(
            network,
            self.architecture,
            self.preprocess,
            outlined,
            labels=len(syllabus.named),
            levelled=not self.plain,
            grey=syllabus.modality is Modality.ULTRASOUND,
        )
        if weights and self.bundle:
            _load(model, self.bundle, syllabus)
        if self.bundle and not self.plain and isinstance(network, SmallUNet):
            network.freeze_first_layers()
        return model.to(memory_format=torch.channels_last)


def _load(model: Deployed, bundle: Bundle, syllabus: Syllabus) -> None:
    stored, manifest = load_file(bundle.folder / WEIGHTS_FILE), bundle.manifest
    known = [label_key(tissue.name) for tissue in manifest.classes]
    # A new class starts as a copy of the first, which already knows what stands out.
    rows = [known.index(key) if key in known else 0 for key in map(label_key, syllabus.outlined)]
    model.network.load_state_dict(
        {
            name: stored[f"network.{name}"][(rows or [0]) if is_head(name) else ...]
            for name in model.network.state_dict()
        }
    )
    if not (syllabus.named and manifest.frame_labels):
        return
    known, own = [label_key(label.name) for label in manifest.frame_labels], model.state_dict()
    for name in (name for name in own if name.startswith("label_")):
        if not is_head(name):
            own[name].copy_(stored[name])
            continue
        for row, key in enumerate(map(label_key, syllabus.named)):
            if key in known:
                own[name][row] = stored[name][known.index(key)]


def checked_side(side: int) -> int:
    if side % SIDE_STEP or not 2 * SIDE_STEP <= side <= 2048:
        raise ScopelineError(f"--side must be a multiple of 32 from 64 to 2048, not {side}.")
    return side


def _described(bundle: Bundle, wanted: Architecture | None) -> tuple[Architecture, Preprocess]:
    found = Architecture.named(bundle.manifest.architecture)
    weights = bundle.folder / WEIGHTS_FILE
    if found is None or WEIGHTS_FILE not in bundle.manifest.checksums or not weights.is_file():
        raise ScopelineError(
            f"{bundle.folder} has no weights to fine-tune; choose another --start."
        )
    if wanted and wanted.network is not found.network:
        raise ScopelineError(
            f"The model '{bundle.manifest.name}' is a {found.name}, not a {wanted.name}; choose "
            "another --start."
        )
    with safe_open(weights, "pt") as file:
        return found, Preprocess((file.metadata() or {}).get("preprocess", Preprocess.IMAGENET_RGB))
