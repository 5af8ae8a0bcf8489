"""What is made of the data before any fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Observing:
    """The grains' region, their scales and their noise."""

    piv_window: float = 2.0
    """Grid steps, since no export states it and the usual overlap is a half."""
    speck: int = 9
    """Cells. A smaller patch of vectors is spurious, and a smaller hole is a dropout."""
    pure_fraction: float = 0.999
    """In a volume of fluid, a cell with more grains than this has their velocity."""
    dense_share: float = 0.85
    """The same in a model of two fluids, as a share of the usual packing."""
    particle_cell: float = 2.0
    """Diameters: the step of the grid on which particles are coarse-grained."""
    particle_dense_share: float = 0.75
    """Of the usual packing. More would drop fast grains, which dilate by a tenth."""
    fewest_tracks: int = 200
    """In a frame, for tracks to be coarse-grained too."""
    track_spacing: float = 1.3
    """Diameters from a track to the nearest. Sparser tracks are tracers, fitted one by one."""
    pooled_step: float = 1.4
    """Diameters that fast grains move within the frames that make one field."""
    depth_quantile: float = 0.99
    """Of the depths of all columns: the flow's depth H."""
    speed_quantile: float = 0.98
    """Faster vectors count as this fast in the typical speed, since some are spurious."""
    least_speed: float = 1e-3
    """Of the typical speed, which divides other speeds."""
    most_vectors: int = 1_000_000
    """More would not be visited: a fit draws about three million samples."""
    noise_neighbours: int = 32
    """Vectors through which a quadratic is fitted, to find the noise about it."""
    noise_probes: int = 1500
    """Places where that is done."""
    noise_margin: float = 1.3
    """Times the noise: a network that misses by less has explained the velocities."""
    flowing_rate: float = 0.2
    """Of the typical speed over H. Grains that shear more slowly count as resting."""
    least_signal: float = 3.0
    """Times the noise. All grains count as resting if their typical speed is less."""


@dataclass(frozen=True)
class Boundaries:
    """The free surface and the walls."""

    mask_blur: float = 1.5
    """Cells by which a mask is smoothed, to find which way its edge faces."""
    facing_up: float = 0.5
    """Least cosine to the vertical of an edge under open sky that is a free surface."""
    facing_sideways: float = -0.3
    """The same for an edge that grains pass at another time."""
    held_facing: float = 0.3
    """An edge with a smaller cosine to the vertical cannot stand still by itself."""
    held_speed: float = 0.03
    """Of the fastest grains' speed. In a film, a gate holds such an edge that advances less."""
    smoothing_points: int = 7
    """Neighbours through which a line flattens a mask's stairs."""
    normal_points: int = 5
    """Neighbours through which a line gives the surface's normal."""
    surface_reach: float = 2.2
    """Cells. A surface point further from the grains is ignored."""
    outline_uncertainty: float = 0.1
    """Cells by which a surface that the data give may be out of place."""
    mask_uncertainty: float = 0.5
    """The same for the edge of a mask."""
    sharp_surface: float = 0.005
    """A surface that is less certain than this weighs less, in proportion."""
    beside_wall: float = 1.25
    """Cells within which a vector touches a wall."""
    no_slip_weight: float = 0.05
    """Light, because a grid rarely resolves the thin layer in which grains stop."""


@dataclass(frozen=True)
class SurfaceSpeed:
    """The regression of the surface's speed on that of the grains on it."""

    points: tuple[int, int] = (100, 6000)
    """The fewest surface points that make a measurement, and the most that are used."""
    least_frames: int = 5
    """Fewer show no speed."""
    neighbours: int = 14
    """Vectors through which a plane gives the velocity at the surface."""
    reach: float = 4.0
    """Cells. Vectors and other surfaces further from a point say nothing of it."""
    patch: float = 6.0
    """Cells of surface that are averaged before the two speeds are compared."""
    spans: int = 8
    """Of time, over each of which a patch is averaged too."""
    least_patches: int = 8
    """Fewer make no regression."""
    huber: float = 1.5
    """Standard deviations beyond which a patch loses weight."""
    least_correlation: float = 0.8
    """Of the two speeds. A steady surface stands still while noise crosses it."""
    floor: float = 0.02
    """The relative error of the ratio that no regression shows."""
