"""A map, a reduction and a stream, on the CPU and on any GPU."""

from pathlib import Path

import numpy as np

import cotenant

has_gpu = any(device["kind"] == "cuda" for device in cotenant.devices())
source = Path(__file__).with_name("kernels.c").read_text()
dft = cotenant.add_kernel(source, language=["c", "cuda"] if has_gpu else "c", name="dft")

signal = np.cos(2 * np.pi * 440 * np.arange(2048) / 2048)
spectrum = cotenant.farm(dft, signal, np.arange(1000))
print("the tone is at", np.hypot(*spectrum.T).argmax())

options = np.tile([100, 100, 1, 0.2], (100_000, 1))
print("the book is worth", round(cotenant.farm("black_scholes", 0.05, options, reduce=np.add)))

width = np.pi / 1_000_000
batches = ((np.arange(50_000) + first + 0.5) * width for first in range(0, 1_000_000, 50_000))
area = width * cotenant.farm("sine", batches, reduce=np.add)
print(f"the area under a sine's arch is {area:g}")
