"""What a network is, and the study's fourteen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from sas_fidelity.core.settings import Settings

MAX_PARAMETERS = 1_000_000
TUNED, RESNET = "tuned", "resnet18"  # the names of the two optional networks
DENSE_GAIN = 4.0  # on the dense weights during training, so that Adam's steps move them as much faster
PAPERS_CROP = (300, 300)
_LIGHT_FLOP = 5_000_000  # a sample, on the paper's crop: a step then takes about a millisecond or less

_Size = Annotated[int, Field(strict=True, ge=1, le=256)]
Shape = tuple[int, int]


class Convolution(NamedTuple):
    """One convolution with its ReLU, then an average pool: 1 is none, and None is the global average."""

    channels: int
    kernel: int
    pool: int | None


def crop_shape(chip_shape: tuple[int, ...]) -> Shape:
    """6/7 of each side: the paper's 300 of 350."""
    rows, columns = chip_shape
    return 6 * rows // 7, 6 * columns // 7


class Architecture(Settings):
    """A small CNN, which averages the crop by `pre_pool`, runs `blocks`, and ends in one dense output.

    A block lists the square kernels of unpadded convolutions with `filters` channels, each followed by a ReLU. Block i
    ends in an average pool of `pools[i]`, and the last in a global average.
    """

    pre_pool: _Size
    filters: _Size
    blocks: Annotated[tuple[Annotated[tuple[_Size, ...], Field(min_length=1)], ...], Field(min_length=1)]
    pools: tuple[_Size, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.pools) != len(self.blocks) - 1:
            raise ValueError(f"pools must have {len(self.blocks) - 1} entries, one for each block but the last")
        if self.parameters > MAX_PARAMETERS:
            raise ValueError(f"the network has {self.parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}")
        return self

    @property
    def convolutions(self) -> list[Convolution]:
        layers: list[Convolution] = []
        for kernels, pool in zip(self.blocks, (*self.pools, None), strict=True):
            for place, kernel in enumerate(kernels, 1):
                layers.append(Convolution(self.filters if layers else 1, kernel, pool if place == len(kernels) else 1))
        return layers

    @property
    def parameters(self) -> int:
        """The number of weights and biases."""
        return self.parameters_for(2)

    def parameters_for(self, classes: int) -> int:
        """Each class but the first, whose logit is zero, has a dense output."""
        convolving = sum(self.filters * (channels * kernel**2 + 1) for channels, kernel, _ in self.convolutions)
        return convolving + (classes - 1) * (self.filters + 1)

    def output_sides(self, crop_side: int) -> list[int]:
        """The side of each convolution's output, less the edge that later pools round away."""
        side = crop_side // self.pre_pool
        for _, kernel, pool in self.convolutions:
            side = (side - kernel + 1) // (pool or 1)
        sides: list[int] = []
        for _, kernel, pool in reversed(self.convolutions):
            sides.insert(0, max(side, 0) * (pool or 1))
            side = sides[0] + kernel - 1
        return sides

    def fits(self, chip: int | tuple[int, ...]) -> bool:
        """Whether the crop of a chip with this side, or shape (y, x), leaves the last convolution a pixel."""
        shape = chip if isinstance(chip, tuple) else (chip, chip)
        return self.output_sides(min(crop_shape(shape)))[-1] > 0

    def flop_per_sample(self, crop: Shape) -> int:
        """The convolutions' work in training: outputs, weight gradients, and input gradients past the first."""
        sizes = zip(self.convolutions, *map(self.output_sides, crop), strict=True)
        forward = [2 * self.filters * layer.channels * layer.kernel**2 * y * x for layer, y, x in sizes]
        return 3 * sum(forward) - forward[0]


class ResNet18(Settings):
    """torchvision's ResNet-18 with one input channel and one output, from a random start."""

    parameters: ClassVar[int] = 11_170_753
    most_pixels: ClassVar[int] = 512**2  # of a chip: a batch's maps then take some GB

    model: Literal["resnet18"] = "resnet18"
    learning_rate_factor: float = Field(default=0.1, gt=0, le=1)  # the usual 0.001 for Adam, from the schedule's 0.01

    def fits(self, chip: int | tuple[int, ...]) -> bool:
        """Its convolutions are padded, so any crop will do."""
        return min(crop_shape(chip if isinstance(chip, tuple) else (chip, chip))) > 0

    def flop_per_sample(self, crop: Shape) -> int:
        """Roughly, from torchvision's 1.8e9 multiply-adds on 224² pixels."""
        return 200_000 * crop[0] * crop[1]


@dataclass(frozen=True)
class OwnModel:
    """A user's network. `build(classes)` gives a PyTorch module from ζ (n, 1, y, x) to logits (n, classes)."""

    build: Callable[[int], Any]
    learning_rate_factor: ClassVar[float] = 1.0


Design = Architecture | ResNet18


def is_light(design: Design | OwnModel) -> bool:
    """Whether it can afford many steps: H and K to N, of the fourteen. The chips' size plays no part."""
    return isinstance(design, Architecture) and design.flop_per_sample(PAPERS_CROP) <= _LIGHT_FLOP


NETWORKS: dict[str, Architecture] = {
    "A": Architecture(pre_pool=3, filters=8, blocks=((4, 3), (3, 3, 3), (3, 3, 3)), pools=(3, 2)),
    "B": Architecture(pre_pool=2, filters=4, blocks=((4, 3), (4, 3), (4, 3)), pools=(4, 2)),
    "C": Architecture(pre_pool=1, filters=4, blocks=((8,), (6,), (4,), (3,)), pools=(4, 4, 2)),
    "D": Architecture(pre_pool=1, filters=4, blocks=((5,), (4,), (4,)), pools=(4, 4)),
    "E": Architecture(pre_pool=1, filters=2, blocks=((5,), (3,)), pools=(4,)),
    "F": Architecture(pre_pool=2, filters=8, blocks=((5,), (5,), (4,)), pools=(4, 2)),
    "G": Architecture(pre_pool=2, filters=4, blocks=((7,), (5,), (5,), (3,)), pools=(3, 2, 2)),
    "H": Architecture(pre_pool=2, filters=4, blocks=((3,), (3,)), pools=(4,)),
    "I": Architecture(pre_pool=3, filters=6, blocks=((5,), (5,), (4,)), pools=(3, 2)),
    "J": Architecture(pre_pool=4, filters=12, blocks=((4,), (5,), (5,)), pools=(4, 2)),
    "K": Architecture(pre_pool=4, filters=4, blocks=((4,), (3,), (3,)), pools=(2, 2)),
    "L": Architecture(pre_pool=5, filters=4, blocks=((5,), (3,)), pools=(4,)),
    "M": Architecture(pre_pool=6, filters=3, blocks=((3,), (3,)), pools=(3,)),
    "N": Architecture(pre_pool=10, filters=2, blocks=((4,),), pools=()),
}
