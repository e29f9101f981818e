import pytest
import torch

from scopeline_models.networks.architecture import Architecture, Encoder, Network, Preprocess
from scopeline_models.networks.build import build_network
from scopeline_models.networks.deployed import Deployed
from scopeline_models.training.learner import loss_of


def deployed(network):
    architecture = Architecture(network, Encoder.RESNET18)
    built = build_network(architecture, classes=2, pretrained=False)
    return Deployed(built, architecture, Preprocess.IMAGENET_RGB, 2)


def batch(labelled=(True, True)):
    torch.manual_seed(0)
    frames = torch.randint(256, (2, 64, 96, 3), dtype=torch.uint8)
    return frames, 255 * (torch.rand(2, 2, 64, 96) > 0.3).byte(), torch.tensor([labelled] * 2)


@pytest.mark.parametrize("network", Network)
def test_every_network_gives_a_map_for_each_class_and_trains_all_its_weights(network):
    model = deployed(network)
    with torch.autocast("cpu", torch.bfloat16, enabled=network is Network.SMALL):
        loss_of(model, batch(), plain=False)[0].backward()
    # Lightning's DDP fails on a weight that gets no gradient.
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []
    assert model.eval()(batch()[0]).shape == (2, 2, 64, 96)
    assert Architecture.named(model.architecture.name).network is network


def test_unext_has_the_papers_size():
    assert sum(w.numel() for w in deployed(Network.UNEXT).parameters()) == pytest.approx(
        1.47e6, 0.01
    )


def test_a_class_that_is_not_labelled_teaches_nothing():
    model = deployed(Network.SMALL)
    loss_of(model, batch((True, False)), plain=False)[0].backward()
    for head in (model.network.pixel_head, model.network.presence_head):
        assert head.weight.grad.flatten(1).any(1).tolist() == [True, False]


def test_the_studys_loss_is_cross_entropy_alone():
    model, (frames, planes, labelled) = deployed(Network.UNET).eval(), batch()
    expected = torch.nn.functional.binary_cross_entropy(model(frames), planes / 255)
    torch.testing.assert_close(loss_of(model, (frames, planes, labelled), plain=True)[0], expected)
