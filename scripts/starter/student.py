"""Teaches the small U-Net from the labels and from its teacher, which sees the same pictures."""

from itertools import islice

import torch
from loop import DEVICE, Batch, Descent, batches
from teacher import WIDTH
from torch import Tensor, nn
from torch.nn import functional

from scopeline_models.networks.deployed import Deployed, resized
from scopeline_models.training.crops import Crops
from scopeline_models.training.learner import loss_of

_RATE = 3e-3
_LABELS_SHARE = 0.55  # Over half, so that the labels decide whether a lesion is present.
_BLENDED_SHARE = 0.2
_FEATURES_WEIGHT = 0.5
_ROUNDED_SHARE = 0.2


def train_student(
    model: Deployed, teacher: Deployed, crops: Crops, *, steps: int = 12000, size: int = 96
) -> None:
    stages: list[Tensor] = []
    hooks = [
        stage.register_forward_hook(lambda _, __, output: stages.append(output))
        for stage in model.network.stages[-2:]
    ]
    # Guessing the teacher's features teaches far more about a picture than one mask does.
    guess = nn.Sequential(nn.Conv2d(96 + 128, WIDTH, 1), nn.ReLU(), nn.Conv2d(WIDTH, WIDTH, 1))
    both = nn.ModuleList([model, guess]).to(DEVICE, memory_format=torch.channels_last).train()

    def loss(batch: Batch) -> Tensor:
        outline_loss, _ = loss_of(model, _taught(batch, teacher), plain=False)
        deepest, deep = stages.pop(), stages.pop()
        guessed = guess(torch.cat([deep, resized(deepest, deep.shape[2:])], 1))
        features = resized(teacher.network.features, deep.shape[2:])
        likeness = functional.cosine_similarity(guessed.float(), features.float()).mean()
        return outline_loss + _FEATURES_WEIGHT * (1 - likeness)

    descent = Descent(((weight, _RATE) for weight in both.parameters()), steps)
    stream = batches(crops, size=size, steps=steps, seed=0)
    descent.run(loss, islice(stream, round(steps * (1 - _ROUNDED_SHARE))))
    layers = (part for part in model.modules() if isinstance(part, nn.BatchNorm2d))
    hooks += [layer.register_forward_hook(_as_if_rounded) for layer in layers]
    descent.run(loss, stream)
    for hook in hooks:
        hook.remove()
    model.eval()


@torch.no_grad()
def _taught(batch: Batch, teacher: Deployed) -> Batch:
    """Some pictures become blends of two, which only the teacher can label."""
    frames, planes, labelled = batch
    blends = round(_BLENDED_SHARE * len(frames))
    share = 0.5 * torch.rand((blends, 1, 1, 1), device=DEVICE)
    blended = frames[:blends].float().lerp(frames[-blends:].float(), share).round().byte()
    frames = torch.cat([blended, frames[blends:]])
    pixels, _ = teacher.logits(frames)
    taught = 255 * resized(pixels.float(), planes.shape[2:]).sigmoid()
    taught[blends:].lerp_(planes[blends:].float(), _LABELS_SHARE)
    return frames, taught, labelled


def _as_if_rounded(_: nn.Module, __: object, output: Tensor) -> Tensor:
    """Noise of the size that 8-bit activations add, so that the INT8 graph loses little."""
    low, high = output.detach().amin(), output.detach().amax()
    noise = (torch.rand_like(output) - 0.5) * ((high - low) / 255)
    return output + noise * (output.detach() != 0)
