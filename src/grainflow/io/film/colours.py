"""Two kinds of grain in a picture: by their hue, which no light changes, or by their brightness.

    ln brightness = light(x, y) + level of the kind

The light is a quadratic. Being smooth, it cannot take up the step from one grain to the next, so a
layer of dark grains is not mistaken for a shadow.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import ImageColor

from grainflow.errors import InputError
from grainflow.io.film.grains import morph
from grainflow.settings import key
from grainflow.tuning import TUNING

_TUNING = TUNING.colours
_IS_LIGHT = {"light": True, "white": True, "dark": False, "black": False}
_TINY, _FEWEST_PIXELS, _TERMS = 1e-6, 100, 5


@dataclass(frozen=True)
class Sorter:
    """Of its two kinds, the second has the higher score."""

    hue: np.ndarray | None
    """The direction in chromaticity along which they differ. Without it the score is brightness."""

    light: np.ndarray
    threshold: float
    levels: np.ndarray
    """Each kind's brightness, under even light."""

    grain: int
    terms: np.ndarray
    """Of the light, at each pixel."""

    large_first: bool = False

    @classmethod
    def learn(
        cls, pictures: list[np.ndarray], covers: list[np.ndarray], large: str, grain: int
    ) -> Sorter:
        """`pictures` are (rows, columns, 3), and `covers` say where they show grains."""
        named = None if key(large) in _IS_LIGHT else _hue_named(large)
        places = _terms(covers[0].shape)
        pixels = np.concatenate([one[cover] for one, cover in zip(pictures, covers, strict=True)])
        lit = np.flatnonzero(pixels.any(1))
        if len(lit) < _FEWEST_PIXELS:
            raise InputError("The pictures show no grains. Check --crop and --d-small.")
        lit = lit[:: -(-len(lit) // _TUNING.learnt_pixels)]
        where = np.concatenate([np.flatnonzero(cover) for cover in covers])[lit]
        pixels, terms = pixels[lit], places.reshape(-1, _TERMS)[where]
        hue = None
        if named is not None:  # a dim pixel's hue is noise
            hue = np.linalg.eigh(np.cov(_chroma(pixels).T, aweights=pixels.mean(1) ** 2))[1][:, -1]
        sorter, counted = cls(hue, np.zeros(_TERMS), 0, np.zeros(2), grain, places), pixels.any(1)
        upper, levels, parting = counted, sorter.levels, 0.0
        for done in range(_TUNING.rounds):
            score = sorter._score(pixels, terms)
            if hue is None and done < _TUNING.rounds // 2:
                score = np.exp(score)  # until the gaps are known, whose logarithm would stand out
            threshold, parting = _split(score[counted])
            upper = score > threshold
            design = np.column_stack([terms, ~upper, upper])[counted]
            light = np.linalg.lstsq(design, np.log(pixels[counted].mean(1)))[0][:_TERMS]
            even = pixels.mean(1) / np.exp(terms @ light)
            levels = np.array([np.median(even[counted & kind]) for kind in (~upper, upper)])
            sorter = replace(sorter, light=light, threshold=threshold, levels=levels)
            counted = even > _TUNING.shadow * levels[upper.astype(int)]
        hues = np.array([_chroma(pixels[counted & kind].mean(0)) for kind in (~upper, upper)])
        apart = levels[1] / levels[0] if hue is None else np.linalg.norm(hues[1] - hues[0])
        if parting < _TUNING.least_parting or apart < _TUNING.least_contrast[hue is None]:
            raise _one_kind()
        first = not _IS_LIGHT[key(large)] if named is None else _is_first(named, hues, large)
        kinds = np.array(list(map(sorter.sort, pictures, covers, strict=True)))
        for kind in np.moveaxis(kinds, 1, 0):  # grains of one colour have gaps of another
            thick = sum(_opened(one, _TUNING.blob * grain).sum() for one in kind)
            if thick <= _TUNING.least_in_blobs * kind.sum():
                raise _one_kind()
        return replace(sorter, large_first=first)

    def sort(self, picture: np.ndarray, cover: np.ndarray) -> np.ndarray:
        """(2, rows, columns): small grains, and large. Gaps and the backdrop are neither."""
        upper = self._score(picture, self.terms) > self.threshold
        even = picture.mean(2) / np.exp(self.terms @ self.light)
        counted = cover & (even > _TUNING.shadow * self.levels[upper.astype(int)])
        kinds = np.array([counted & ~upper, counted & upper])
        if self.hue is None:
            kinds[0] = _opened(kinds[0], _TUNING.rim * self.grain)
        return kinds[::-1] if self.large_first else kinds

    def _score(self, pixels: np.ndarray, terms: np.ndarray) -> np.ndarray:
        if self.hue is None:
            return np.log(pixels.mean(-1) + _TINY) - terms @ self.light
        return _chroma(pixels) @ self.hue


def _opened(mask: np.ndarray, diameter: float) -> np.ndarray:
    """Without the parts in which no disc of that diameter fits."""
    return morph(np.ascontiguousarray(mask), cv2.MORPH_OPEN, diameter)


def _terms(shape: tuple[int, ...]) -> np.ndarray:
    """(rows, columns, 5): those of a quadratic, without the constant."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij")
    return np.stack([x, y, x * x, x * y, y * y], axis=-1)


def _chroma(pixels: np.ndarray) -> np.ndarray:
    """Chromaticity, less that of grey."""
    return (pixels - pixels.mean(-1, keepdims=True)) / (pixels.sum(-1, keepdims=True) + _TINY)


def _split(score: np.ndarray) -> tuple[float, float]:
    """Otsu's threshold, and the share of the variance that lies between its two classes."""
    if score.std() < _TINY:
        raise _one_kind()
    ranked, below = np.sort(score).astype(float), np.arange(1, len(score))
    between = np.cumsum(ranked - ranked.mean())[:-1] ** 2 / (below * below[::-1])
    best = between.argmax()
    return float(ranked[best]), float(between[best] / ranked.var())


def _hue_named(name: str) -> np.ndarray:
    try:
        hue = _chroma(np.array(ImageColor.getrgb(name.strip())[:3], float))
    except ValueError:
        hue = np.zeros(3)
    if not hue.any():
        raise InputError(f"--large cannot be {name!r}. Give light, dark, or a colour such as red.")
    return hue / np.linalg.norm(hue)


def _is_first(named: np.ndarray, hues: np.ndarray, name: str) -> bool:
    """Whether the first of the two `hues` has more of the named one."""
    chosen = int(np.argmax(hues @ named))
    for hue in hues[chosen], hues[chosen] - hues[1 - chosen]:
        if hue @ named < _TUNING.hue_agreement * np.linalg.norm(hue):
            raise InputError(
                f"Neither kind of grain stands out as {name}. Give --large their colour, or light "
                "or dark."
            )
    return chosen == 0


def _one_kind() -> InputError:
    return InputError(
        "The grains do not fall into two kinds. Give --large a colour if they differ in hue, or "
        "light or dark if in brightness. Give --d-small, and --crop the picture to the grains."
    )
