"""Two pipelines on a stream of frames: Gaussian into Sobel, and Canny's detector."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import cotenant


def moving_square(side: int, frames: int) -> Iterator[NDArray[np.uint8]]:
    for shown in range(frames):
        frame = np.full((side, side), 20, np.uint8)
        frame[side // 4 : side // 2, side // 4 + shown : side // 2 + shown] = 220
        yield frame


def on_whole_frame(name: str) -> cotenant.Kernel:
    """Otherwise each row of a matrix would be a group of its own."""
    return cotenant.kernel(name).options(groups=1)


sobel = cotenant.pipeline(cotenant.kernel("gaussian"), cotenant.kernel("sobel"))
for number, edges in enumerate(sobel.stream(moving_square(128, 3))):
    print(f"Sobel, frame {number}: {np.count_nonzero(edges == 255)} edge pixels")

shape = (512, 512)
canny = cotenant.pipeline(
    (on_whole_frame("blur"), shape),
    (on_whole_frame("ridges"), shape, (50, 150)),
    (on_whole_frame("hysteresis"), shape),
)
for number, edges in enumerate(canny.stream(moving_square(512, 3))):
    print(f"Canny, frame {number}: {np.count_nonzero(edges)} edge pixels")
