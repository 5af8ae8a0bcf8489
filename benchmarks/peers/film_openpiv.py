"""OpenPIV's multi-pass window deformation, on a video or on a folder of numbered PNG images.

Usage: film_openpiv.py FILM OUT.npz WINDOWS GAP STRIDE, such as film.mp4 out.npz 32,16 2 4
Each field compares the pictures GAP before and after it.
"""

import json
import sys
from pathlib import Path

import av
import numpy as np
from openpiv import tools, windef
from openpiv.settings import PIVSettings

film, out, windows, gap, stride = Path(sys.argv[1]), *sys.argv[2:4], *map(int, sys.argv[4:])
if film.is_dir():
    pictures = [tools.imread(path) for path in sorted(film.glob("*.png"))]
else:
    with av.open(film) as video:
        pictures = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
sizes = tuple(map(int, windows.split(",")))
settings = PIVSettings(
    windowsizes=sizes, overlap=tuple(size // 2 for size in sizes), num_iterations=len(sizes)
)
times, fields = np.arange(max(stride, gap), len(pictures) - gap, stride), []
for time in times:
    pair = (pictures[time + side].astype(float) for side in (-gap, gap))
    x, y, u, v, _ = windef.simple_multipass(*pair, settings)
    fields.append([u, -v])  # it turns y and v upward
u, v = np.swapaxes(fields, 0, 1) / (2 * gap)
np.savez(out, t=times, x=x[0], y=np.sort(y[:, 0]), u=u, v=v)
print(json.dumps({"fields": len(times)}))
