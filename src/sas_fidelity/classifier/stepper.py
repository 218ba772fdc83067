"""Adam's steps in PyTorch, on fixed buffers, so that a GPU can replay each as one graph and nothing is read back."""

import logging
import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from sas_fidelity.classifier.kernels import BETAS, EPSILON
from sas_fidelity.core.checks import Array

Step = Callable[[], None]

_PLANNED_STEPS, _PROVING_STEPS = 100, 3
_capturing = threading.Lock()


class Adam(NamedTuple):
    """Weights (parameters,) that take standardised ζ, their gradients' running moments, and the steps taken (1,)."""

    weights: Tensor
    means: Tensor
    squares: Tensor
    steps: Tensor

    @classmethod
    def starting_from(cls, weights: Tensor) -> "Adam":
        return cls(weights, torch.zeros_like(weights), torch.zeros_like(weights), weights.new_zeros(1))

    def copy_(self, other: "Adam") -> None:
        for own, others in zip(self, other, strict=True):
            own.copy_(others)


class Stepper:
    """For every start of one network. `loss_and_gradient` takes weights and crops (n, 5), both on the device."""

    def __init__(self, loss_and_gradient: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]) -> None:
        self._loss_and_gradient = loss_and_gradient
        self._step: Step | None = None  # made on first use, when the sizes are known

    def learn(self, state: Adam, batches: Array, rates: Array) -> Array:
        if self._step is None:
            self._state = Adam.starting_from(torch.empty_like(state.weights))
            self._batches = state.weights.new_zeros((_PLANNED_STEPS, *batches.shape[1:]), dtype=torch.int64)
            self._rates, self._losses = state.weights.new_zeros((2, _PLANNED_STEPS))
            self._turn = self._batches.new_zeros(1)
            self._step = self._proven_step(state, batches[0]) if can_capture(state.weights) else self._plain_step
        losses = self._take(self._step, state, batches, rates)
        state.copy_(self._state)
        return losses

    def _plain_step(self) -> None:
        with torch.enable_grad():
            loss, gradient = self._loss_and_gradient(self._state.weights, self._batches.index_select(0, self._turn)[0])
        weights, means, squares, steps = self._state
        adam(  # the function spares the seconds that the class spends importing
            *([weights], [gradient], [means], [squares], [], [steps[0]]),
            fused=True,
            capturable=weights.is_cuda,
            lr=self._rates.index_select(0, self._turn)[0],
            beta1=BETAS[0],
            beta2=BETAS[1],
            eps=EPSILON,
            weight_decay=0.0,
            amsgrad=False,
            maximize=False,
        )
        self._losses.index_copy_(0, self._turn, loss.detach()[None])
        self._turn.add_(1)

    def _take(self, step: Step, state: Adam, batches: Array, rates: Array) -> Array:
        """From `state`, which is left as it is."""
        self._state.copy_(state)
        losses = []
        for first in range(0, len(batches), _PLANNED_STEPS):
            count = min(_PLANNED_STEPS, len(batches) - first)
            self._batches[:count] = torch.tensor(batches[first : first + count])
            self._rates[:count] = torch.tensor(rates[first : first + count])
            self._turn.zero_()
            for _ in range(count):
                step()
            losses.append(self._losses[:count].clone())
        return torch.cat(losses).cpu().numpy()

    def _proven_step(self, state: Adam, batch: Array) -> Step:
        """The graph, if it ends where plain steps do. Those also let cuDNN set itself up outside the capture."""
        trial = state, np.array([batch] * _PROVING_STEPS), np.full(_PROVING_STEPS, 1e-3)
        with _capturing:
            plain_losses, plain_weights = self._take(self._plain_step, *trial), self._state.weights.clone()
            try:
                replay = capture(self._plain_step)
                losses = self._take(replay, *trial)
                if np.allclose(losses, plain_losses, 1e-4) and self._state.weights.allclose(plain_weights, 1e-4, 1e-5):
                    return replay
                cause = "it gave other results"
            except RuntimeError as error:
                cause = str(error).strip().partition("\n")[0][:120]
        logging.getLogger(__name__).warning("Taking slower, plain steps in place of a CUDA graph: %s", cause)
        return self._plain_step


def can_capture(weights: Tensor) -> bool:
    return weights.is_cuda


def capture(step: Step) -> Step:
    """On this network's own stream, while other threads go on replaying theirs."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream(), capture_error_mode="thread_local"):
        step()
    return graph.replay
