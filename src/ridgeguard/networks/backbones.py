"""What turns an image into a map of features: our own small network, or any of timm's."""

import numpy as np
import torch
from torch import Tensor, nn

from ridgeguard.errors import SettingsError
from ridgeguard.settings import OWN_BACKBONE, Network
from ridgeguard.stages.filters import gaussian
from ridgeguard.stages.skin import INNER


class DetailBands(nn.Module):
    """The image, and its two finest bands made as strong: else the ridges would drown them."""

    blurs: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        blurs = np.stack([gaussian(side, sigma)[INNER] for sigma in (0.7, 1.2)])
        self.register_buffer("blurs", torch.from_numpy(blurs), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):
            fine, coarse = (blur @ (images @ blur.T) for blur in self.blurs)
            grey = images[..., INNER, INNER]
            return torch.cat([grey, 10 * (grey - fine), 8 * (fine - coarse)], 1)


class LastMap(nn.Module):
    def __init__(self, features: nn.Module) -> None:
        super().__init__()
        self.features = features

    def forward(self, images: Tensor) -> Tensor:
        last: Tensor = self.features(images)[-1]
        is_channels_last = getattr(self.features, "output_fmt", "NCHW") == "NHWC"
        return last.permute(0, 3, 1, 2) if is_channels_last else last


def make_backbone(shape: Network, side: int) -> nn.Module:
    if shape.backbone == OWN_BACKBONE:
        stages = [
            [DetailBands(side), *_layer(3, 16, 2), *_layer(16, 32, 1)],
            [nn.MaxPool2d(2), *_layer(32, 32, 1)],
            _layer(32, 48, 2),
        ]
        _check_stages(shape, len(stages))
        return nn.Sequential(*(layer for stage in stages[: shape.stages] for layer in stage))
    return _from_timm(shape, side)


def _layer(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def _from_timm(shape: Network, side: int) -> nn.Module:
    import timm
    from timm.models.efficientnet import EfficientNet

    if not timm.is_model(shape.backbone):
        raise SettingsError(f"timm has no model {shape.backbone!r}")
    bare = timm.create_model(shape.backbone, in_chans=1)
    options: dict[str, object] = {}
    if not isinstance(bare, EfficientNet):
        if not hasattr(bare, "feature_info"):
            raise SettingsError(f"{shape.backbone} has no feature maps")
        _check_stages(shape, len(bare.feature_info))
        options = {"features_only": True, "out_indices": (shape.stages - 1,)}
        if bare.pretrained_cfg.get("fixed_input_size"):
            options["img_size"] = side
    try:
        model = timm.create_model(shape.backbone, shape.pretrained, in_chans=1, **options)
    except Exception as error:  # the hub's client raises many unrelated types
        raise SettingsError(
            f"can't make {shape.backbone}, whose pretrained weights are downloaded once from "
            f"Hugging Face and then cached: {error}"
        ) from error
    if not isinstance(model, EfficientNet):
        return LastMap(model)
    # The paper's features come from the last convolution, which timm's feature maps leave out.
    _check_stages(shape, len(model.blocks))
    top = [model.conv_head, model.bn2] if shape.stages == len(model.blocks) else []
    return nn.Sequential(model.conv_stem, model.bn1, *model.blocks[: shape.stages], *top)


def _check_stages(shape: Network, most: int) -> None:
    if shape.stages > most:
        raise SettingsError(f"network.stages is {shape.stages}, but {shape.backbone} has {most}")
