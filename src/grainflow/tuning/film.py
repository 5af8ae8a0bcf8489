"""From pictures to velocities.

A length is in grains as the pictures show them: a diameter, or a few pixels if that is more.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Motion:
    """Which pictures are compared, and how."""

    grain_pixels: tuple[int, int] = (3, 5)
    """A smaller grain counts as the first. Pictures are scaled to make it the last."""
    short_film: tuple[int, int] = (10, 20_000_000)
    """A grain keeps up to the first while the film has fewer pixels in all than the second. Its
    steps are small, and it costs little."""
    grain_per_blob: float = 4.0
    """Times the scale at which a picture has most blobs: a grain, if nobody states its size."""
    contrast: float = 24.0
    """Grey levels, of 255: the RMS to which a picture's texture is brought."""
    probes: int = 400
    """The most places at which each step from one picture to the next is surveyed."""
    probe_width: int = 3
    """Of a probe's window, and of those that guide the optical flow."""
    least_probe_texture: float = 0.1
    """Of that of the best probes. A probe with less sees the air."""
    fast_quantile: float = 0.98
    """Of the probes' steps: that of the fast grains."""
    aimed_step: float = 0.7
    """How far the fast grains move between two compared pictures, if the frame rate allows."""
    longest_gap: int = 50
    """Pictures between two that are compared."""
    fields: tuple[int, int] = (20, 500)
    """A short film's fields overlap in time to reach the first. A long one's part, at the last."""
    most_vectors: int = 20_000_000
    """Fields part further to stay below it."""
    still: float = 0.02
    """Of the fastest step. Slower stretches, as before a gate opens, give no field."""
    pixel_blur: float = 0.7
    """Pixels. Finer detail is noise, and cannot be interpolated."""
    window: float = 0.6
    """The standard deviation of the windows that refine a step."""
    refinements: int = 3
    """Gauss-Newton steps in them."""
    damping: float = 0.02
    """Of the mean squared gradient. It holds a window that has little texture."""
    dense: float = 0.7
    """A cell has a vector if grains cover this share of it."""
    front: tuple[float, float] = (8.0, 0.25)
    """And none in a layer thinner than both this many grains and this share of the deepest. Such a
    front is dilute, yet looks dense, since the camera sees through it to the grains behind."""
    least_match: float = 0.6
    """Correlation of the compared pictures, once the motion is undone. Less rejects a vector."""
    error_per_discord: float = 0.55
    """A vector's error, over the RMS of half the difference of the steps before and after it."""
    least_error: float = 0.01
    """Pixels, over the gap between two compared pictures."""


@dataclass(frozen=True)
class Outline:
    """Where the pictures show grains."""

    samples: int = 12
    """Pictures from which the textures of grains and air are learnt."""
    grain_blur: float = 0.14
    """Smooths the sensor's noise away, and leaves the grains."""
    texture_blur: float = 0.6
    """Over which gradients are gathered into a texture."""
    faintest: float = 0.045
    """Of the grains' texture. The air counts as having this much, however black it is."""
    least_ratio: float = 1.8
    """Of the two classes of texture. With less, the picture holds no air."""
    over_air: float = 2.5
    """Times the air's texture: the least that grains have, however dimly they are lit."""
    of_neighbours: float = 0.3
    """Of the strongest texture within `surroundings`: likewise."""
    surroundings: float = 3.0
    """Over which the look of grains and air is averaged, on either side of an edge."""
    band: float = 1.5
    """On either side of the texture's edge: where the true one is looked for."""
    edge_blur: float = 0.5
    """Smooths single grains out of the edge."""
    inset: float = 0.33
    """An outline runs over the tops of the grains, so far above where the packing has halved."""
    rim: tuple[float, float] = (0.25, 1.0)
    """Under the outline: where far grains show, if they rise above those at the glass."""
    rim_samples: int = 4
    """One in so many of the samples is searched for them."""
    by_shade: tuple[tuple[float, float], tuple[float, float]] = ((0.0, 1.4), (0.0, 0.6))
    """Two values of their shade, and by how much they then raise the outline."""
    by_contrast: tuple[tuple[float, float], tuple[float, float]] = ((3.5, 7.0), (0.0, 0.35))
    """The same for the backdrop's contrast."""
    thinnest: float = 2.0
    """A thinner layer is a glued bed, a wire or grains in flight."""
    drawn_share: float = 0.8
    """Of an image's pixels that are not black. If so many are white, it is a mask and no photo."""


@dataclass(frozen=True)
class Faults:
    """What is wrong with a film."""

    least_step: float = 0.1
    """Pixels. A smaller step cannot be told from none."""
    neighbours: int = 4
    """Steps on either side, with which one is compared."""
    repeat: float = 0.15
    """Of its neighbours. After a smaller step, the picture is a repeat."""
    habit: tuple[float, float] = (0.1, 0.45)
    """If the first share of the pictures are repeats, the second stands for `repeat`: among slow
    grains, the noise of compression hides the others."""
    jump: float = 1.6
    """Times its neighbours. A longer step has lost pictures."""
    most_missing: int = 5
    """Pictures in one jump. More are miscounted."""
    least_probes: int = 5
    """That move, for a step to be judged."""
    resting: tuple[float, float] = (1.0, 3.0)
    """Resting grains travel alike to within the first, and in all by less than the second."""
    shake: tuple[float, float] = (0.1, 4.0)
    """A step that they share is the camera's, if it is over so many pixels and so many times their
    scatter."""
    flicker: float = 0.015
    """RMS change of the brightness from its running mean, from which it is named."""
    flicker_span: int = 41
    """Pictures in that mean."""
    blur: float = 0.7
    """The fast grains' squared gradient along their motion, over that across it. Less is blur."""
    longest_step: float = 1.5
    """Of the fast grains, between pictures. Beyond it a grain is mistaken for its neighbour."""
    most_lost: float = 0.1
    """Share of the grains that cannot be followed, in the worst tenth of the fields."""
    size_ratio: float = 2.5
    """Between the grains' size as it is stated and as it looks, from which that is named."""
