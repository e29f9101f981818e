import pytest
import torch

from scopeline_models.networks.architecture import Architecture, Encoder, Network, Preprocess
from scopeline_models.networks.build import build_network
from scopeline_models.networks.deployed import Deployed, level
from scopeline_models.training.learner import loss_of


def deployed(network, labels=0):
    architecture = Architecture(network, Encoder.RESNET18 if "unet" in network else None)
    built = build_network(architecture, classes=2, pretrained=False)
    return Deployed(built, architecture, Preprocess.IMAGENET_RGB, 2, labels=labels)


def batch(labelled=(True, True)):
    torch.manual_seed(0)
    frames = torch.randint(256, (2, 64, 96, 3), dtype=torch.uint8)
    return frames, 255 * (torch.rand(2, 2, 64, 96) > 0.3).byte(), torch.tensor([labelled] * 2)


@pytest.mark.parametrize("network", Network)
def test_every_network_gives_maps_and_frame_labels_and_trains_all_its_weights(network):
    model = deployed(network, labels=2)
    with torch.autocast("cpu", torch.bfloat16, enabled=network is Network.SMALL):
        loss_of(model, batch(), plain=False)[0].backward()
    # Lightning's DDP fails on a weight that gets no gradient.
    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []
    size = (32, 48) if network in (Network.SMALL, Network.ESFPNET, Network.FCN_8S) else (64, 96)
    assert [output.shape for output in model.eval()(batch()[0])] == [(2, 2, *size), (2, 2)]
    assert Architecture.named(model.architecture.name) == model.architecture


@pytest.mark.parametrize(("network", "size"), [(Network.UNEXT, 1.47e6), (Network.ESFPNET, 3.5e6)])
def test_a_network_has_its_papers_size(network, size):
    assert sum(w.numel() for w in deployed(network).parameters()) == pytest.approx(size, 0.015)


def test_classification_alone_never_runs_the_decoder():
    built = build_network(Architecture(), classes=1, pretrained=False)
    model = Deployed(built, Architecture(), Preprocess.IMAGENET_RGB, 0, labels=2)
    loss_of(model, batch(), plain=False)[0].backward()
    assert built.stem[0].weight.grad.any()
    assert built.pixel_head.weight.grad is None
    assert [output.shape for output in model(batch()[0])] == [(2, 2)]


def test_a_class_that_is_not_labelled_teaches_nothing():
    model = deployed(Network.SMALL, labels=2)
    loss_of(model, batch((True, False)), plain=False)[0].backward()
    for head in (model.network.pixel_head, model.network.presence_head, model.label_head):
        assert head.weight.grad.flatten(1).any(1).tolist() == [True, False]


def test_the_studys_loss_is_cross_entropy_alone():
    model, (frames, planes, labelled) = deployed(Network.UNET).eval(), batch()
    expected = torch.nn.functional.binary_cross_entropy(model(frames)[0], planes / 255)
    torch.testing.assert_close(loss_of(model, (frames, planes, labelled), plain=True)[0], expected)


def test_levelling_undoes_haze_and_dimness_and_leaves_a_clear_view_and_black_alone():
    torch.manual_seed(0)
    clear = (160 + 50 * torch.randn(1, 3, 128, 128)).clamp(20, 255)
    clear[..., :32] = 0
    torch.testing.assert_close(level(clear), clear)
    for poor in (0.4 * clear + 96 * (clear > 0), 0.5 * clear):
        assert (level(poor) - clear).abs().mean() < 0.4 * (poor - clear).abs().mean()
        assert not level(poor)[..., :32].any()


def test_fine_tuning_leaves_the_first_layers_as_they_are():
    network = deployed(Network.SMALL).network
    network.freeze_first_layers()
    before = {name: value.clone() for name, value in network.state_dict().items()}
    network.train()(torch.rand(2, 3, 64, 64))[0].sum().backward()
    torch.optim.SGD(network.parameters(), 0.1).step()
    changed = [
        name for name, value in network.state_dict().items() if (value != before[name]).any()
    ]
    assert changed[0].startswith("stages.1.")
