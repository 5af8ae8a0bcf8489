"""Films as a worse camera would have taken them."""

import av
import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d


def read(path):
    with av.open(path) as film:
        return np.array([frame.to_ndarray(format="gray") for frame in film.decode(video=0)])


def write(pictures, path, crf=16, preset="veryfast"):
    with av.open(path, "w") as film:
        video = film.add_stream("libx264", 30, {"crf": str(crf), "preset": preset})
        for index, picture in enumerate(pictures):
            if not index:
                video.codec_context.height, video.codec_context.width = picture.shape
            grey = np.clip(picture, 0, 255).astype(np.uint8)
            film.mux(video.encode(av.VideoFrame.from_ndarray(grey, "gray")))
        film.mux(video.encode())
    return path


def noisy(film, levels):
    random = np.random.default_rng(0)
    return (picture + random.normal(0, levels, picture.shape) for picture in film)


def halved(film):
    return (cv2.resize(picture, None, None, 0.5, 0.5, cv2.INTER_AREA) for picture in film)


def exposed(film, count):
    """With the shutter open for all of `count` pictures."""
    return (film[i : i + count].mean(0) for i in range(0, len(film) - count, count))


def flickering(film):
    """Lit from the mains, and five times as brightly on one side."""
    across = np.linspace(1, 0.2, film.shape[2])
    return (p * across * (0.85 + 0.15 * np.cos(0.2 * np.pi * i)) for i, p in enumerate(film))


def stuttering(film):
    """Every 23rd picture is lost, and every 37th comes twice."""
    counts = 1 - (np.arange(len(film)) % 23 == 22) + (np.arange(len(film)) % 37 == 36)
    return np.repeat(film, counts, 0)


def shaking(film, pixels, pictures):
    """By so many pixels RMS along each axis, with a memory of so many pictures."""
    path = np.random.default_rng(0).normal(size=(len(film), 2))
    path = gaussian_filter1d(path, pictures, axis=0)
    for picture, (x, y) in zip(film, pixels * path / path.std(), strict=True):
        shift = np.array([[1, 0, x], [0, 1, y]])
        yield cv2.warpAffine(
            picture, shift, picture.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )


SPOILT = {
    "inverted": (lambda film: 255 - film, {}),
    "half the resolution": (halved, {"pixel_scale": 2}),
    "half the frame rate": (lambda film: film[::2], {"frame_rate": 1 / 2}),
    "noise of 10 grey levels": (lambda film: noisy(film, 10), {}),
    "noise of 30": (lambda film: noisy(film, 30), {}),
    "a quarter of the frame rate": (lambda film: film[::4], {"frame_rate": 1 / 4}),
    "an eighth of it": (lambda film: film[::8], {"frame_rate": 1 / 8}),
    "a third, with the shutter open": (lambda film: exposed(film, 3), {"frame_rate": 1 / 3}),
    "uneven, flickering light": (flickering, {}),
    "dropped and repeated pictures": (stuttering, {}),
    "trembling by 0.2 pixels": (lambda film: shaking(film, 0.2, 0.3), {}),
    "swaying by 3 pixels": (lambda film: shaking(film, 3, 5), {}),
}
"""What is done to the pictures, and the factors by which it changes the conditions."""
