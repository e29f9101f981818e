"""Checkpoints in the layout of the study's authors."""

import segmentation_models_pytorch as smp
import torch

BLUE, GREEN = 0, 1


def colour_finder(path, channel):
    """A real U-Net, wired by hand to find one channel of BGR that is bright on ImageNet's scale."""
    network = smp.Unet("resnet18", encoder_weights=None).eval()
    last, head = network.decoder.blocks[3:], network.segmentation_head[0]
    # The encoder's first map reaches the fourth decoder block as a skip, after 64 others.
    taps = [(network.encoder.conv1, channel), (last[0].conv1[0], 64), (last[0].conv2[0], 0)]
    taps += [(last[1].conv1[0], 0), (last[1].conv2[0], 0), (head, 0)]
    with torch.no_grad():
        for convolution, source in taps:
            middle = convolution.kernel_size[0] // 2
            convolution.weight.zero_()[0, source, middle, middle] = 1
        head.weight *= 12
        head.bias.fill_(-5)
    torch.save(network.state_dict(), path)
    return path


def random_network(kind, pictures, encoder="resnet34", **options):
    """With the batch statistics of `pictures`, so that its output is not flat."""
    torch.manual_seed(0)
    network = kind(encoder, encoder_weights=None, **options)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():
        network(pictures)
    return network.eval()
