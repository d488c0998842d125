"""Writes a PNG with a palette, which takes a third of the room of a browser's."""

import math
import struct
import zlib
from collections import Counter


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def small_png(width: int, rgba: bytes) -> bytes:
    """Each next colour of the palette is the one that the others serve worst."""
    pixels = [rgba[at : at + 3] for at in range(0, len(rgba), 4)]
    counts = Counter(pixels)
    palette: list[bytes] = []
    nearest = dict.fromkeys(counts, (1e3, 0))  # a distance, and a place in the palette
    while len(palette) < min(256, len(counts)):
        added = max(counts, key=lambda colour: counts[colour] * nearest[colour][0] ** 2)
        for colour in counts:
            nearest[colour] = min(nearest[colour], (math.dist(colour, added), len(palette)))
        palette.append(added)
    places = bytes(nearest[pixel][1] for pixel in pixels)
    rows = [b"\0" + places[at : at + width] for at in range(0, len(places), width)]
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, len(rows), 8, 3, 0, 0, 0))
        + chunk(b"PLTE", b"".join(palette))
        + chunk(b"IDAT", zlib.compress(b"".join(rows), 9))
        + chunk(b"IEND", b"")
    )
