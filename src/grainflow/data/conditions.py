"""What a user may say about an experiment. The command line and case files take the same names."""

from dataclasses import dataclass
from pathlib import Path

AS_STORED = "stored"
"""The side walls that the data state, and none if they state none."""


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """Each quantity is an SI number, or a text with a unit such as "2mm"."""

    grain_diameter: str | None = None
    """Mean diameter of the grains."""
    grain_density: str | None = None
    """Density of the grains' material, not of the bulk."""
    packing: str | None = None
    """Share of the volume that grains fill, such as 0.6."""
    frame_rate: str | None = None
    """For a film or tracks: pictures a second as the camera took them, not as they play back."""
    frame_interval: str | None = None
    """Time between consecutive fields, not between the two images of a pair."""
    y_axis: str | None = None
    """Where y and v point in the files: up or down."""
    flip_v: bool | None = None
    """Reverse v alone, for files whose v points against their y."""
    pixel_scale: str | None = None
    """Length of one pixel, for films and files in pixels."""
    pair_interval: str | None = None
    """Time between the two images of a pair, for velocities in pixels per frame."""
    length_unit: str | None = None
    """Unit of x and y, where the files give none: m, mm, px, ..."""
    velocity_unit: str | None = None
    """Unit of u and v, where the files give none: m/s, px/frame, px/s, ..."""
    gravity: str | None = None
    """Acceleration of gravity. 9.81 for data in physical units."""
    slope: str | None = None
    """Angle by which the x axis points below the horizontal, such as 22deg."""
    wall: tuple[str, ...] = ()
    """A wall, as left=free-slip or bottom=no-slip@3mm. Without @ it is on the grid's edge."""
    wall_gap: str | None = None
    """Distance between the side walls that the flow is filmed through, or 'none'."""
    wall_friction: str | None = None
    """Friction coefficient of the side walls. Without it, or as 'fit', it is fitted."""
    drum: bool | None = None
    """The grains are in a turning drum. Its axis, radius and rate are found from them."""
    drum_axis: str | None = None
    """Where the drum's axis is, as X:Y."""
    drum_radius: str | None = None
    """The drum's inner radius."""
    drum_rate: str | None = None
    """How fast the drum turns, such as 15rpm or 1.6rad/s."""
    surface: str | None = None
    """For a profile of y and u, or a field under a lid: the y of the free surface or the lid."""
    lid_pressure: str | None = None
    """The pressure of a shear cell's lid on the grains, with the lid's own weight."""
    lid_stress: str | None = None
    """The shear stress with which that lid drags them."""
    torque: str | None = None
    """For an annular cell, in place of --lid-stress: the torque on the lid, such as 0.4Nm."""
    inner_radius: str | None = None
    """Of the annular cell."""
    outer_radius: str | None = None
    """Of the annular cell."""
    window: str | None = None
    """Width of the interrogation window. Two grid steps for PIV files."""
    crop: str | None = None
    """The part of a film to measure, as X0:X1:Y0:Y1 in pixels from the top left corner."""
    rotate: str | None = None
    """The clockwise turn that makes a film upright: 90deg, 180deg or 270deg."""
    skip_frames: str | None = None
    """Frames to leave out, counted from 1, such as 1-5,40."""
    exclude: tuple[str, ...] = ()
    """A region to leave out, as X0:X1:Y0:Y1."""
    mask: Path | None = None
    """Images that are white on grains: one for each frame, or one for all. Or the film itself."""
    outlines: Path | None = None
    """Table of points on the free surface, with columns t or frame, x and y."""
    sensors: Path | None = None
    """Table of pressure readings, with columns t or frame, x, y and p."""
    time_step: str | None = None
    """For particle dumps without times: the simulation's time step."""
    vertical: str | None = None
    """For particle dumps: the axis that points up, y or z."""
    cell: str | None = None
    """For particle dumps: the step of the coarse-grained grid. Two diameters."""


NOTHING_STATED = Conditions()
