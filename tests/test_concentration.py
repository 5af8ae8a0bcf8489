"""Shares from dumps and pictures whose grains are known, and the fit to them."""

from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile

import grainflow as gf

RED, BLUE, LIGHT, DARK = (220, 50, 40), (60, 90, 210), (230,) * 3, (85,) * 3
UNITS = {"vertical": "z", "length_unit": "mm"}
COLUMN = {"d_large": 0.003, "d_small": 0.002, "height": 0.03, "shear_rate": 20}
COLUMN |= {"mean_large": 0.5, "model": "linear"}


def write_dump(path, z, diameter, types=1, steps=(0,)):
    x, y = np.random.default_rng(0).uniform(0, 20, (2, len(z)))
    table = pd.DataFrame({"type": types, "x": x, "y": y, "z": z, "diameter": diameter})
    heading = f"ITEM: NUMBER OF ATOMS\n{len(z)}\nITEM: BOX BOUNDS pp pp ff\n" + "0 20\n" * 3
    body = "ITEM: ATOMS " + table.to_csv(sep=" ", index=False, lineterminator="\n")
    Path(path).write_text("".join(f"ITEM: TIMESTEP\n{step}\n{heading}{body}" for step in steps))
    return path


def test_a_grain_is_split_between_the_bins_that_it_straddles(tmp_path):
    """Small grains fill 0 to 20 evenly. One large one has a cap of half its radius above 10."""
    z = np.append(np.linspace(0, 20, 4000), 9)
    found = gf.concentration(
        write_dump(tmp_path / "a.dump", z, [1] * 4000 + [4], [2] * 4000 + [1]), bins=2, **UNITS
    )
    large = 64 * np.array([27 / 32, 5 / 32])
    assert found.table.c_large.values == pytest.approx(large / (large + 2000), rel=0.02)
    expected = {"d_large": 0.004, "d_small": 0.001, "mean_large": 64 / 4064, "height": 0.02}
    assert found.settings == pytest.approx(expected, rel=0.02)


def test_sizes_with_a_spread_are_told_apart_and_a_continuum_is_not(tmp_path):
    random, size = np.random.default_rng(1), np.repeat([2.2, 1, 1.45], [282, 3000, 984])
    z = np.concatenate([np.linspace(a, a + 30, n) for a, n in ((60, 282), (0, 3000), (30, 984))])
    path = write_dump(tmp_path / "a.dump", z, size * random.uniform(0.85, 1.15, len(z)))
    found = gf.concentration(path, bins=3, **UNITS)
    assert found.table[["c_1", "c_2", "c_3"]].values == pytest.approx(np.eye(3), abs=0.04)
    assert found.settings["sizes"] == pytest.approx([1e-3, 1.45e-3, 2.2e-3], rel=0.04)
    with pytest.raises(gf.InputError, match="type of its own"):
        gf.concentration(write_dump(path, z, random.uniform(1, 2, len(z))), **UNITS)


def test_the_command_asks_and_keeps_earlier_output(run):
    write_dump("a.dump", np.linspace(0, 20, 200), [1, 2] * 100, steps=(500, 600, 700, 800))
    command = "concentration", "a.dump", "--out", "c.csv"
    status, _, errors = run(*command)
    assert status == 2
    assert all(flag in errors for flag in ("--vertical", "--length-unit", "--time-step"))
    command += "--vertical=z", "--length-unit=2mm", "--time-step=1ms", "--interval=0.2"
    assert "--d-large 0.004 --d-small 0.002 --mean-large 0.8889" in run(*command)[1]
    table = pd.read_csv("c.csv")
    assert list(table) == ["t", "z_low", "z_high", "c_large"]
    assert table.t.unique() == pytest.approx([0.05, 0.25])
    assert "--overwrite" in run(*command)[2]


def render(share, large, small, seed=0, shape=(200, 320), depth=150):
    """Discs of 16 and 8 pixels, lit 2.2 times more in one corner than in the opposite one.

    `share` is the chance of large grains at (x, z), each from 0 to 1. Also returns where each
    kind is, within the layer.
    """
    random, fine = np.random.default_rng(seed), 4
    kinds = np.zeros((shape[0] * fine, shape[1] * fine), np.uint8)
    rows = round(depth / 16)
    for row, column in np.ndindex(rows, shape[1] // 16):
        corner = np.array([16 * column, shape[0] - 16 * (row + 1)])
        big = random.random() < share((column + 0.5) * 16 / shape[1], (row + 0.5) / rows)
        for centre in [(8, 8)] if big else [(4, 4), (4, 12), (12, 4), (12, 12)]:
            place = (fine * (corner + centre + random.normal(0, 0.4, 2))).astype(int).tolist()
            cv2.circle(kinds, place, fine * (8 if big else 4) - 1, 1 + int(big), -1)
    picture = np.array([(18, 18, 18), small, large], np.float32)[kinds]
    picture[: fine * (shape[0] - 16 * rows)] = 120
    picture = cv2.resize(picture, shape[::-1], interpolation=cv2.INTER_AREA)
    picture *= np.outer(np.linspace(0.7, 1, shape[0]), np.linspace(1, 0.65, shape[1]))[..., None]
    picture = np.clip(picture + random.normal(0, 2, picture.shape), 0, 255).astype(np.uint8)
    return picture, kinds[fine * (shape[0] - 16 * rows) :]


def true_shares(parts):
    return np.array([(part == 2).sum() / (part > 0).sum() for part in parts])


@pytest.mark.parametrize(
    ("name", "large", "small", "suffix"),
    [("blue", BLUE, RED, "png"), ("light", LIGHT, DARK, "png"), ("dark", DARK, LIGHT, "tif")],
)
def test_a_layer_under_uneven_light(name, large, small, suffix, tmp_path):
    picture, kinds = render(lambda x, z: 1.4 * z - 0.2, large, small)
    path = tmp_path / f"a.{suffix}"
    tifffile.imwrite(path, picture) if suffix == "tif" else cv2.imwrite(path, picture[..., ::-1])
    found = gf.concentration(path, large=name, pixel_scale="0.25mm", bins=6)
    expected = true_shares(np.split(kinds[::-1], 6))
    assert found.table.c_large.values == pytest.approx(expected, abs=0.06)
    assert found.settings["height"] == pytest.approx(144 * 0.25e-3, rel=0.03)


def test_a_deposit_runs_from_its_feed(tmp_path):
    picture, kinds = render(lambda x, z: 1 - x, RED, BLUE)
    tifffile.imwrite(path := tmp_path / "a.tif", picture)
    found = gf.concentration(path, large="red", pixel_scale="1mm", deposit="right", bins=5)
    expected = true_shares(np.split(kinds, 5, axis=1))[::-1]
    assert found.table.c_large.values == pytest.approx(expected, abs=0.03)
    assert found.table.x_high.max() == pytest.approx(0.32, rel=0.02)
    with pytest.raises(gf.InputError, match="stands out as green"):
        gf.concentration(path, large="green", pixel_scale="1mm")
    tifffile.imwrite(path, render(lambda x, z: z, RED, RED)[0])
    for name in "red", "light":
        with pytest.raises(gf.InputError, match="two kinds"):
            gf.concentration(path, large=name, pixel_scale="1mm")


def test_a_film_in_time(run):
    scenes = [render(share, RED, BLUE) for share in (lambda x, z: 0.5, lambda x, z: z)]
    with av.open("a.mp4", "w") as film:
        video = film.add_stream("libx264", 30, {"crf": "18"}, width=320, height=200)
        for picture, _ in scenes[:1] * 2 + scenes[1:] * 2:
            film.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        film.mux(video.encode())
    command = "concentration", "a.mp4", "--out", "c.csv", "--bins=3", "--interval=0.2"
    errors = run(*command)[2]
    assert all(flag in errors for flag in ("--large", "--pixel-scale", "--frame-rate"))
    assert "at the wall" in run(*command, "--large=red", "--pixel-scale=1mm", "--frame-rate=10")[1]
    table = pd.read_csv("c.csv")
    expected = np.concatenate([true_shares(np.split(kinds[::-1], 3)) for _, kinds in scenes])
    assert table.c_large.values == pytest.approx(expected, abs=0.04)
    assert table.t.unique() == pytest.approx([0.05, 0.25])
    assert Path("c-preview.png").exists()


def test_intervals_from_five_noisy_bins_hold_the_truth():
    """The exact steady profile is a logistic curve, whose integral is a softplus."""
    edges, ratio = np.linspace(0, 0.03, 6), 4
    width = 0.0025**2 / (ratio * 0.002 * np.log(1.5))
    exact = np.diff(width * np.logaddexp(0, (edges - 0.015) / width)) / 0.006
    held = 0
    for noise in np.random.default_rng(0).normal(0, 0.01, (20, 5)):
        table = {"z_low": edges[:-1], "z_high": edges[1:], "c_large": exact + noise}
        (found,) = gf.fit_segregation(table, **COLUMN).parameters.values()
        held += found.interval[0] < ratio < found.interval[1] < 2 * ratio
    assert held >= 18


@pytest.mark.slow
def test_a_deposit_that_is_richer_than_its_stated_feed():
    heap = COLUMN | {"shear_rate": None, "height": 0.015, "feed_rate": 15e-4, "heap_length": 0.4}
    deposit = gf.segregate(**heap | {"mean_large": 0.55}, fix={"segregation": 0.2}).deposit
    fine = deposit.interp(x=(np.arange(1000) + 0.5) * 4e-4).values
    table = {"x": (np.arange(10) + 0.5) * 0.04, "c_large": np.nanmean(fine.reshape(10, -1), 1)}
    result = gf.fit_segregation(table, "segregation", **heap)
    assert result.values == pytest.approx({"segregation": 0.2}, rel=0.005)
    assert result.settings["mean_large"] == pytest.approx(0.55, abs=0.001)
    assert result.sound


@pytest.mark.parametrize("setting", [{"sizes": "1mm,2mm"}, {"flow": "fit"}, {"length": 1}])
def test_what_a_fit_cannot_take(setting):
    with pytest.raises(gf.InputError, match=f"Leave out --{next(iter(setting))}"):
        gf.fit_segregation({}, **COLUMN, **setting)
