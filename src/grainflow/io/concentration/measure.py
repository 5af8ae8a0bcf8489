"""`concentration`: from a dump or a film to the table that `fit_segregation` reads."""

from os import PathLike
from typing import Unpack

from grainflow.errors import InputError
from grainflow.io.concentration.particles import measure_dump
from grainflow.io.concentration.result import Concentration
from grainflow.io.concentration.settings import ConcentrationSettings
from grainflow.io.dumps import is_dump
from grainflow.io.listing import IMAGES, VIDEOS
from grainflow.io.reading import read, series_in
from grainflow.keywords import ConcentrationKeywords
from grainflow.progress import Watcher
from grainflow.settings import build_settings, count

MAX_BINS = 1000


def concentration(
    source: str | PathLike[str],
    *,
    watch: Watcher | None = None,
    **settings: Unpack[ConcentrationKeywords],
) -> Concentration:
    """Measure each species' share over the height of a layer, or along a heap's deposit.

    Parameters
    ----------
    source
        A particle dump of several species, or a film or a picture of grains of two colours.
    watch
        Called with the progress through a film.
    **settings
        As `grainflow concentration --help` lists them.
    """
    given = build_settings(ConcentrationSettings, settings, "A concentration")
    count("bins", given.bins, 1, MAX_BINS)
    files = series_in(source)[0]
    if files[0].suffix in IMAGES | VIDEOS:
        from grainflow.io.concentration.pictures import measure_pictures  # OpenCV is slow to load
        from grainflow.io.film.pictures import pictures_of

        return measure_pictures(pictures_of(files, str(source), colour=True), given, watch)
    if not is_dump(dump := read(source)):
        raise InputError(f"{source} holds no single grains. Give a particle dump or a film.")
    return measure_dump(dump, given)
