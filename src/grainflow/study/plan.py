"""From a study's file to its jobs."""

import hashlib
import itertools
import json
import math
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

from grainflow.data.conditions import Conditions
from grainflow.data.degradation import degraded
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.inputs import inputs_of
from grainflow.io.numbering import in_time
from grainflow.physics.laws import known_laws
from grainflow.rheology.options import Options
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import key, names_in
from grainflow.simulation.scenarios import SCENARIOS
from grainflow.simulation.settings import SimulationSettings
from grainflow.store.case import OF_RESULTS, PATHS, path_from, plain_keys, read_toml
from grainflow.store.manifest import digest_of

MAX_JOBS = 10_000


_OPTIONS = {
    "simulate": [
        "scenario",
        "law",
        "fix",
        *names_in(SimulationSettings, *SCENARIOS.values(), *known_laws().values()),
    ],
    "degrade": list(signature(degraded).parameters)[1:],
    "fit": ["data", "truth", "law", "fix", *names_in(Options, Conditions)],
    "segregate": ["measured", "free", *names_in(SegregationSettings)],
}
_KEYS = {stage: set(map(key, names)) for stage, names in _OPTIONS.items()}


@dataclass(frozen=True)
class Job:
    stages: dict[str, dict[str, Any]]
    """The options of each stage that the job has."""

    name: str
    """Follows from those options and from the contents of the files that they name."""

    @classmethod
    def of(cls, stages: dict[str, dict[str, Any]], digests: dict[str, str]) -> Job:
        described = {
            stage: {k: _digest(k, v, digests) if k in PATHS else v for k, v in options.items()}
            for stage, options in stages.items()
        }
        text = json.dumps(described, sort_keys=True, default=str)
        return cls(stages, hashlib.sha256(text.encode()).hexdigest()[:12])

    @property
    def simulation(self) -> Job | None:
        """The part that jobs with the same flow share."""
        options = self.stages.get("simulate")
        return None if options is None else Job.of({"simulate": options}, {})


def _digest(key: str, source: str, known: dict[str, str]) -> str:
    """Of the files' contents, and of their places in time unless those follow from their order."""
    if source not in known:
        digest = hashlib.sha256()
        paths = inputs_of({key: source})
        for path in sorted(paths):
            digest.update(bytes.fromhex(digest_of(path)))
        if not paths:
            digest.update(source.encode())  # the job will fail, and say why
        elif paths[1:] and key not in OF_RESULTS and not _in_order(paths):
            digest.update(repr(sorted(path.parts[-2:] for path in paths)).encode())
        known[source] = digest.hexdigest()
    return known[source]


def _in_order(paths: list[Path]) -> bool:
    """Whether the names number the frames 1, 2, 3 and so on as they sort."""
    try:
        order = in_time([File(path) for path in sorted(paths)])
    except InputError:
        return False
    places = list(zip((file.path for file in order.files), order.counts, strict=True))
    return order.even and places == [(path, n) for n, path in enumerate(sorted(paths))]


def jobs_in(path: Path) -> list[Job]:
    study = read_toml(path)
    for stage, table in study.items():
        if stage not in _KEYS or not isinstance(table, dict):
            raise InputError(f"{path} has {stage}. A study has the tables {', '.join(_KEYS)}.")
    grids = {stage: _grid(stage, table, path) for stage, table in study.items()}
    mixtures = [{"segregate": options} for options in grids.pop("segregate", [])]
    stages = [stage for stage in _KEYS if stage in grids]
    if not (stages or mixtures) or ("degrade" in grids and "fit" not in grids):
        raise InputError(f"{path} has nothing to do. Give it [simulate], [fit] or [segregate].")
    if any(("data" in options) == ("simulate" in grids) for options in grids.get("fit", [])):
        raise InputError(f"{path} must give [fit] either data or a [simulate] table.")
    _refuse_many(math.prod(map(len, grids.values())) + len(mixtures), path)
    chains = itertools.product(*(grids[stage] for stage in stages)) if stages else []
    planned, digests = [*(dict(zip(stages, chain, strict=True)) for chain in chains), *mixtures], {}
    return list({job.name: job for job in (Job.of(one, digests) for one in planned)}.values())


def _grid(stage: str, table: dict[str, Any], path: Path) -> list[dict[str, Any]]:
    """Every list is an axis. Each of `cases` overrides the rest of the table with its own grid."""
    table, found = plain_keys(table, path), []
    cases = table.pop("cases", [{}])
    if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
        raise InputError(f"{path}: cases in [{stage}] must be a list of tables.")
    for case in cases:
        axes = {
            k: v if isinstance(v, list) else [v]
            for k, v in (table | plain_keys(case, path)).items()
        }
        for name, values in axes.items():
            if name not in _KEYS[stage] or not values:
                raise InputError(
                    f"{path}: {name} in [{stage}] is empty or not an option. "
                    f"Choose from: {', '.join(sorted(_KEYS[stage]))}."
                )
            if name in PATHS:
                axes[name] = [path_from(path.parent.absolute(), value) for value in values]
        _refuse_many(len(found) + math.prod(map(len, axes.values())), path)
        found += [
            dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())
        ]
    return found


def _refuse_many(count: int, path: Path) -> None:
    if count > MAX_JOBS:
        raise InputError(f"{path} has {count:,} jobs, and the limit is {MAX_JOBS:,}. Split it.")
