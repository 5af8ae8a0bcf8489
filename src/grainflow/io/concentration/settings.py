"""What a user may say about a measurement of concentration."""

from dataclasses import dataclass

from grainflow.errors import InputError
from grainflow.settings import flag

OF_DUMPS = "vertical", "length_unit", "time_step", "time_unit"
OF_FILMS = "large", "pixel_scale", "frame_rate", "d_small", "crop", "rotate", "deposit"


@dataclass(frozen=True, kw_only=True)
class ConcentrationSettings:
    """Each quantity is an SI number, or a text with a unit such as "2mm"."""

    bins: int = 10
    """From the bed to the surface, or along a deposit."""
    interval: str | None = None
    """The span of time over which a profile is averaged. By default, a twentieth of the whole."""
    steady_after: str | None = None
    """Average all from this time on into one steady profile."""
    vertical: str | None = None
    """For a dump: the axis that points up from the bed, y or z."""
    length_unit: str | None = None
    """For a dump that does not say: m, mm, or what a reduced unit stands for, such as 1.5mm."""
    time_step: str | None = None
    """For a dump without times: the simulation's time step, in seconds or with a unit."""
    time_unit: str | None = None
    """For a dump whose times have no unit: s, or what a reduced unit stands for."""
    large: str | None = None
    """For a film: how the large grains look. light, dark, or a colour such as red."""
    pixel_scale: str | None = None
    """For a film: the length of one pixel."""
    frame_rate: str | None = None
    """For a film: pictures a second as the camera took them, not as they play back."""
    d_small: str | None = None
    """For a film: the small grains' diameter. By default it is judged from the pictures."""
    crop: str | None = None
    """The part of a film to measure, as X0:X1:Y0:Y1 in pixels from the top left corner."""
    rotate: str | None = None
    """The clockwise turn that makes a film upright: 90deg, 180deg or 270deg."""
    deposit: str | None = None
    """For a heap's deposit along x, in the last picture: the side of its feed, left or right."""

    def require(self, source: str, examples: dict[str, str]) -> None:
        """Asks for all that is missing at once."""
        if absent := [name for name in examples if getattr(self, name) is None]:
            questions = "; ".join(f"{flag(name)}, {examples[name]}" for name in absent)
            raise InputError(f"{source} does not say all that is needed. Give {questions}.")
