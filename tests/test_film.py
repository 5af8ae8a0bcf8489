"""Films of a known motion, drawn here, and those of real and simulated grains."""

import json
import zipfile

import av
import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import grainflow as gf
from grainflow.io.film import pictures
from grainflow.io.film.clock import read_clock

GRAIN, SURFACE, BED, FASTEST = 6, 50, 138, 1.5
"""Pixels, and pixels a frame."""

STATED = {"frame_rate": 1000, "pixel_scale": 1e-3, "grain_diameter": GRAIN * 1e-3}
STATED |= {"grain_density": 2500, "packing": 0.6, "wall_gap": "none"}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in STATED.items()]
"""A pixel a frame is 1 m/s."""


def speed_at(y):
    return FASTEST * (BED - y) / (BED - SURFACE)


def layer(times, width=216):
    """Rows of discs of many shades that slide over each other. The air is above `SURFACE`."""
    random, fine = np.random.default_rng(0), 4
    rows = np.arange(SURFACE + GRAIN / 2, BED, GRAIN * 0.9)
    x, y = np.meshgrid(np.arange(0, 2 * width, GRAIN), rows)
    x = x + random.uniform(0, GRAIN, (len(rows), 1)) + random.normal(0, 0.4, x.shape)
    shades, film = random.uniform(110, 240, x.size), []
    for time in times:
        canvas = np.full((156 * fine, width * fine), 25, np.uint8)
        canvas[BED * fine :] = 60
        places = np.array([(x + time * speed_at(y)) % (2 * width) - GRAIN, y]).reshape(2, -1)
        for centre, shade in zip(np.round(16 * (fine * places.T - 0.5)), shades, strict=True):
            cv2.circle(canvas, centre.astype(int), 7 * fine * GRAIN, shade, -1, cv2.LINE_AA, 4)
        picture = cv2.resize(canvas, (width, 156), interpolation=cv2.INTER_AREA)
        film.append(np.clip(picture + random.normal(0, 1, picture.shape), 0, 255))
    return np.array(film).astype(np.uint8)


@pytest.fixture(scope="module")
def film():
    return layer(range(30))


def as_video(film, path, codec="libx264", pixels="yuv420p", turn=0, **options):
    with av.open(path, "w", options=options) as container:
        video = container.add_stream(codec, 30, {"crf": "12"} if codec == "libx264" else {})
        codec = video.codec_context
        codec.height, codec.width, codec.pix_fmt = *film.shape[1:], pixels
        codec.bit_rate = 10**7
        if turn:
            video.set_display_rotation(turn)
        for picture in film:
            kind = "gray16le" if picture.itemsize == 2 else "gray"
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture.copy(), kind)))
        container.mux(video.encode())
    return path


def as_images(film, folder, suffix=".png", numbers=None):
    folder.mkdir()
    for number, picture in zip(numbers or range(len(film)), film, strict=True):
        (folder / f"é {number}{suffix}").write_bytes(cv2.imencode(suffix, picture)[1])
    return folder


def as_stack(film, path, **options):
    tifffile.imwrite(path, film, **options)
    return path


def in_colour(film):
    return (film[..., None] * [0.4, 1, 0.7]).astype(film.dtype)


def of_12_bits(film):
    return film.astype(np.uint16) * 16


def zipped(folder):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"run/{file.name}")
    return folder.with_suffix(".zip")


def with_remarks(folder):
    (folder / "camera.cih").write_text("Record Rate(fps) : 1000\n")
    (folder / "settings.txt").write_text("Lens: 50 mm\n")
    cv2.imwrite(str(folder / "ruler.png"), np.eye(9))
    return folder


def assert_true_to_the_layer(flow, slack=0.03):
    inner = flow.sel(y=slice(0.066, 0.125), x=slice(0.03, 0.19)).mean("x")
    assert inner.u.notnull().all()
    np.testing.assert_allclose(inner.u - speed_at(1e3 * inner.y), 0, atol=2 * slack)
    assert float((inner.u / speed_at(1e3 * inner.y)).mean()) == pytest.approx(1, abs=slack)
    np.testing.assert_allclose(inner.v, 0, atol=slack)
    assert flow.u.sel(y=slice(0, 0.048)).isnull().all()
    np.testing.assert_allclose(1e3 * flow.surface_y, SURFACE + 1, atol=0.7 * GRAIN)


SAVED = {
    "mp4": lambda film, to: as_video(film, to / "a.MP4"),
    "avi": lambda film, to: as_video(film, to / "a.avi", "mjpeg", "yuvj420p"),
    "12 bits in 16": lambda film, to: as_video(of_12_bits(film), to / "a.mkv", "ffv1", "gray16le"),
    "a phone's": lambda film, to: as_video(np.rot90(film, 1, (1, 2)), to / "a.mov", turn=-90),
    "a video in a folder": lambda film, to: as_video(film, to / "a.mp4").parent,
    "png": lambda film, to: with_remarks(as_images(film, to / "a")),
    "colour jpeg": lambda film, to: as_images(in_colour(film), to / "a", ".jpg"),
    "deep colour png": lambda film, to: as_images(in_colour(of_12_bits(film)), to / "a"),
    "tif files": lambda film, to: as_images(of_12_bits(film), to / "a", ".tif"),
    "zip": lambda film, to: zipped(as_images(film, to / "a", ".bmp")),
    "stack": lambda film, to: as_stack(of_12_bits(film), to / "a.tif", compression="lzw"),
    "colour stack": lambda film, to: as_stack(in_colour(film), to / "a.tiff", photometric="rgb"),
    "ImageJ's large stack": lambda film, to: as_stack(
        film, to / "a.tif", imagej=True, truncate=True
    ),
    "dark on light": lambda film, to: as_stack(255 - film, to / "a.tif"),
    "uneven light": lambda film, to: as_stack(
        (film * np.linspace(1, 0.2, film.shape[2])).astype(np.uint8), to / "a.tif"
    ),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_sliding_layer_however_it_is_saved(saved, film, tmp_path):
    flow = gf.prepare(SAVED[saved](film, tmp_path), **STATED)
    assert_true_to_the_layer(flow)
    assert "reading_notes" not in flow.attrs


def test_convert_and_inspect(film, run, tmp_path):
    as_video(film, tmp_path / "a.mp4")
    assert run("convert", "a.mp4", *FLAGS, "--out", "a.nc")[0] == 0
    flow = xr.load_dataset("a.nc")
    assert_true_to_the_layer(flow)
    assert (flow.y_axis, flow.unit_system) == ("down", "SI")
    assert 0 < flow.t[0] < flow.t[-1] < 0.029
    assert (flow.velocity_sd.notnull() == flow.u.notnull()).all()
    xr.testing.assert_allclose(gf.prepare("a.nc", **STATED), flow)
    status, output, _ = run("inspect", "a.mp4")
    assert (status, "A fit needs --frame-rate" in output) == (0, True)
    assert "Nothing is missing" in run("inspect", "a.mp4", *FLAGS, "--crop", "0:180:0:156")[1]
    assert (tmp_path / "inspect-2.png").exists()
    assert run("convert", "a.nc", "--frame-rate", 500, "--out", "b.nc")[0] == 2


def test_without_a_grain_size_it_is_judged_from_the_picture(film, tmp_path):
    steps = []
    flow = gf.read(as_stack(film, tmp_path / "a.tif"), watch=lambda at: steps.append(at.step))
    assert float(flow.x[1] - flow.x[0]) == pytest.approx(2 * GRAIN, abs=2)
    assert_true_to_the_layer(gf.prepare(flow, **STATED))
    assert steps == sorted(steps) and len(steps) > len(film)
    wrong = gf.prepare(tmp_path / "a.tif", **STATED | {"grain_diameter": "17mm"})
    assert "Check --grain-diameter" in wrong.reading_notes


def test_crop_rotate_mask_and_skip(film, tmp_path):
    path = as_stack(np.rot90(film, 1, (1, 2)), tmp_path / "a.tif")
    flow = gf.prepare(path, **STATED, rotate="90deg", crop="24px:204:20:15cm", skip_frames="1-12")
    assert_true_to_the_layer(flow)
    assert 0.024 < flow.x[0] < 0.036 and flow.t[0] > 0.012
    with pytest.raises(gf.InputError, match="--crop acts on pictures"):
        gf.prepare(flow, crop="0:100:0:100")

    path, allowed = as_stack(film, tmp_path / "b.tif"), np.full(film.shape[1:], 255, np.uint8)
    allowed[:, 120:] = 0
    cv2.imwrite(str(tmp_path / "mask.png"), allowed)
    flow = gf.prepare(path, **STATED, mask=tmp_path / "mask.png")
    assert (
        flow.u.sel(x=slice(0.12, 1)).isnull().all() and flow.u.sel(y=0.09, method="nearest").any()
    )
    allowed[:80] = 0
    masks = as_stack(np.array([allowed] * len(film)), tmp_path / "masks.tif")
    inverted = as_stack(
        np.array([~allowed] * len(film)), tmp_path / "c.tif", photometric="miniswhite"
    )
    xr.testing.assert_equal(*(gf.prepare(path, **STATED, mask=one) for one in (masks, inverted)))
    lowered = gf.prepare(path, **STATED, mask=masks)
    assert float(lowered.surface_y.median()) == pytest.approx(0.082, abs=0.002)


def test_a_label_in_the_air_is_not_grains(film, tmp_path):
    labelled = film.copy()
    labelled[:, :24, 60:130] = film[0, 80:104, 60:130]
    flow = gf.prepare(as_stack(labelled, tmp_path / "a.tif"), **STATED)
    assert not flow.grains.sel(y=slice(0, 0.03)).any()


def test_dropped_and_repeated_pictures_are_named_and_mended(tmp_path):
    times = [*range(9), 8, *range(9, 17), *range(18, 26), *range(28, 36)]
    flow = gf.prepare(as_stack(layer(times), tmp_path / "a.tif"), **STATED)
    assert "Repeated pictures, left out with their time: 10." in flow.reading_notes
    assert "3 missing, before 19, 27." in flow.reading_notes
    assert float(flow.t[-1]) > 0.031
    assert_true_to_the_layer(flow)


def test_a_gap_in_the_numbers_is_a_gap_in_time(film, tmp_path):
    kept = [number for number in range(30) if number != 14]
    flow = gf.prepare(as_images(film[kept], tmp_path / "a", numbers=kept), **STATED)
    assert flow.reading_notes == "The numbering skips 1 pictures, which leave gaps in time."
    assert_true_to_the_layer(flow)


@given(st.dictionaries(st.sampled_from(range(10, 90, 10)), st.integers(0, 4)), st.floats(0, 0.02))
def test_the_clock_of_any_flow_that_speeds_up_smoothly(faults, growth):
    random, intervals = np.random.default_rng(0), np.ones(100, int)
    intervals[list(faults)] = list(faults.values())
    ticks = np.append(0, np.cumsum(intervals))
    travel = np.outer(np.diff(ticks + growth * ticks**2 / 2), np.linspace(0.2, 1 + 1j, 30))
    clock = read_clock(travel + random.normal(0, 0.01, travel.shape), np.arange(101))
    np.testing.assert_array_equal(clock.ticks, np.unique(ticks))


def test_flicker_and_blur_are_named(film, tmp_path):
    light = 0.8 + 0.2 * np.cos(np.arange(len(film)))[:, None, None]
    flow = gf.prepare(as_stack((film * light).astype(np.uint8), tmp_path / "a.tif"), **STATED)
    assert "flickers" in flow.reading_notes
    assert_true_to_the_layer(flow)
    exposed = film.reshape(-1, 5, *film.shape[1:]).mean(1, dtype=np.float32)
    flow = gf.prepare(as_stack(exposed, tmp_path / "b.tif"), **STATED | {"frame_rate": 200})
    assert "blurred" in flow.reading_notes


def test_a_shaking_camera_is_steadied_by_the_grains_at_rest(film, tmp_path):
    on_a_bed = np.hstack(
        [film[:, :BED], np.tile(film[:1, SURFACE + GRAIN : BED], (len(film), 1, 1))]
    )
    jolts = np.random.default_rng(0).normal(0, 0.7, (len(film), 2))
    shaken = list(map(ndimage.shift, on_a_bed.astype(np.float32), jolts, strict=True))
    steady, mended = (
        gf.prepare(as_stack(np.array(pictures)[:, 6:-6, 6:-6], tmp_path / name), **STATED)
        for name, pictures in (("a.tif", on_a_bed), ("b.tif", shaken))
    )
    assert "reading_notes" not in steady.attrs
    assert mended.reading_notes.startswith("The camera shakes")
    for name in "uv":
        assert np.sqrt(np.nanmean((mended[name] - steady[name]) ** 2)) < 0.02 * FASTEST

    drawn = 255 * np.array([np.arange(on_a_bed.shape[1]) >= 80] * on_a_bed.shape[2], np.uint8).T
    masks = np.array([ndimage.shift(drawn, jolt, order=1, mode="nearest") for jolt in jolts])
    masked = gf.prepare(
        tmp_path / "b.tif", **STATED, mask=as_stack(masks[:, 6:-6, 6:-6], tmp_path / "masks.tif")
    )
    level = masked.surface_y.groupby(masked.surface_t).median()
    assert len(level) > 3 and level.std() < 0.35e-3  # half of the jolts


@pytest.mark.parametrize(("far", "air"), [(10, 150), (50, 250)], ids=["in shade", "lit"])
def test_far_grains_before_a_bright_backdrop_do_not_raise_the_surface(far, air, film, tmp_path):
    """They rise half a diameter above those at the glass."""
    seen = film.astype(np.float32) / 3
    unseen = seen.copy()
    seen[:, :SURFACE], seen[:, SURFACE - GRAIN // 2 : SURFACE + 1] = air, far
    high, true = (
        1e3 * gf.prepare(as_stack(pictures, tmp_path / name), **STATED).surface_y.median()
        for name, pictures in (("a.tif", seen), ("b.tif", unseen))
    )
    assert float(high) == pytest.approx(float(true), abs=0.3 * GRAIN)


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


def playlist(film, to):
    as_video(film, to / "other.mp4")
    (to / "a.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    return to / "a.mp4"


def noise(film):
    return np.random.default_rng(0).integers(0, 9, film.shape, np.uint8)


REFUSED = {
    "mp4": (lambda f, to: cut_off(as_video(f, to / "a.mp4")), "cut off"),
    "streamed mp4": (lambda f, to: cut_off(as_video(f, to / "a.mp4", movflags="faststart")), "cut"),
    "avi": (lambda f, to: cut_off(as_video(f, to / "a.avi", "mjpeg", "yuvj420p")), "cut off"),
    "mkv": (lambda f, to: cut_off(as_video(f, to / "a.mkv", "ffv1", "gray")), "cut off"),
    "stack": (lambda f, to: cut_off(as_stack(f, to / "a.tif")), "cut off"),
    "packed stack": (lambda f, to: cut_off(as_stack(f, to / "a.tif", compression="zlib")), "cut"),
    "png": (lambda f, to: cut_off(as_images(f, to / "a") / "é 7.png").parent, "7.png is cut off"),
    "playlist": (playlist, "not a film"),
    "one picture": (lambda f, to: as_stack(f[0], to / "a.tif"), "1 of the 3"),
    "uneven": (lambda f, to: as_images(f[:4], to / "a", numbers=[0, 2, 5, 7]), "unevenly"),
    "two sizes": (lambda f, to: as_images([*f[:5], f[5, 1:]], to / "a"), "Keep one size"),
    "two films": (
        lambda f, to: as_video(f, as_video(f, to / "a.mp4").with_stem("b")).parent,
        "one",
    ),
    "still": (lambda f, to: as_stack(f[:1] + noise(f), to / "a.tif"), "no moving grains"),
    "frozen": (lambda f, to: as_stack(f[[0] * 9], to / "a.tif"), "no moving grains"),
    "blank": (lambda f, to: as_stack(0 * f, to / "a.tif"), "no moving grains"),
    "noise": (lambda f, to: as_stack(noise(f), to / "a.tif"), "no moving grains"),
    "slow camera": (lambda f, to: as_stack(layer(range(0, 90, 10)), to / "a.tif"), "frame rate"),
    "long jump": (
        lambda f, to: as_stack(layer([*range(12), *range(22, 34)]), to / "a.tif"),
        "before number 13",
    ),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_film_gets_one_line(fault, film, tmp_path, capfd):
    from grainflow.cli import main

    make, words = REFUSED[fault]
    path = make(film, tmp_path)
    capfd.readouterr()
    assert main(["convert", str(path), *FLAGS, "--out", str(tmp_path / "out.nc")]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert words in line


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"frame_rate": None}, "--frame-rate"),
        ({"frame_interval": "1ms"}, "Leave out --frame-interval"),
        ({"crop": "0:500:0:100"}, "216 x 156"),
        ({"crop": "0:0.2:0:0.1"}, "too few"),
        ({"crop": "100"}, "X0:X1:Y0:Y1"),
        ({"rotate": "5deg"}, "--slope"),
        ({"pixel_scale": "1um"}, "--pixel-scale"),
    ],
)
def test_wrong_conditions_are_refused_before_the_film_is_measured(changes, words, film, tmp_path):
    with pytest.raises(gf.InputError, match=words):
        gf.prepare(as_stack(film, tmp_path / "a.tif"), watch=pytest.fail, **STATED | changes)


def test_limits(film, tmp_path, monkeypatch):
    paths = [SAVED[saved](film, tmp_path) for saved in ("mp4", "png", "stack")]
    for limit, value in ("MAX_PIXELS", 10_000), ("MAX_PICTURES", 20):
        monkeypatch.setattr(pictures, limit, value)
        for path in paths:
            with pytest.raises(gf.InputError, match=f"{value:,}"):
                gf.read(path)


def test_a_film_that_is_not_held_in_memory_gives_the_same(film, tmp_path, monkeypatch):
    held = gf.read(path := as_video(film, tmp_path / "a.mp4"))
    monkeypatch.setattr("grainflow.io.film.reel._HELD_BYTES", 0)
    xr.testing.assert_identical(gf.read(path), held)


@pytest.mark.parametrize("y_axis", ["down", "up"])
def test_unmasked_vectors_take_their_mask_from_the_film(y_axis, film, tmp_path):
    y, x = np.arange(4, 156, 8), np.arange(4, 216, 8)
    u = np.ones((7, len(y), len(x)))
    facts = {"length_unit": "px", "velocity_unit": "px/frame", "time_unit": "frame"}
    piv = xr.Dataset({"u": (("t", "y", "x"), u), "v": (("t", "y", "x"), 0 * u)}, attrs=facts)
    piv = piv.assign_coords(t=range(7), y=y, x=x)
    stated = STATED | {"frame_interval": "4ms", "pair_interval": "1ms", "y_axis": y_axis}
    flow = gf.prepare(piv, **stated, mask=as_video(film, tmp_path / "a.mp4"))
    rows = y if y_axis == "down" else 156 - y
    assert flow.u[:, (rows > 58) & (rows < 130)].notnull().all()
    assert flow.u[:, (rows < SURFACE) | (rows > BED)].isnull().all()
    surface = SURFACE + 1 if y_axis == "down" else 155 - SURFACE
    np.testing.assert_allclose(1e3 * flow.surface_y, surface, atol=0.7 * GRAIN)
    with pytest.raises(gf.InputError, match="Give the camera's --frame-rate"):
        gf.prepare(piv, **stated | {"frame_rate": None}, mask=tmp_path / "a.mp4")
    with pytest.raises(gf.InputError, match="--frame-rate is for films and tracks"):
        gf.prepare(piv, **stated)


def test_tracks_of_every_grain_make_fields_and_a_surface(tmp_path):
    frame, y, x = np.meshgrid(
        range(8), np.arange(53, BED, 6.0), np.arange(0, 216, 6.0), indexing="ij"
    )
    table = {"y": y, "x": x + frame * speed_at(y), "frame": frame, "particle": 1000 * y + x}
    table = pd.DataFrame({name: column.ravel() for name, column in table.items()})
    table.to_csv(tmp_path / "all.csv", index=False)
    assert_true_to_the_layer(
        gf.prepare(tmp_path / "all.csv", **STATED, y_axis="down").pipe(
            lambda flow: flow.isel(surface_point=abs(flow.surface_x - 0.11) < 0.07)
        )
    )
    tracers = gf.prepare(tmp_path / "all.csv", **STATED | {"grain_diameter": "2mm"}, y_axis="down")
    np.testing.assert_allclose(tracers.u, speed_at(1e3 * tracers.y), rtol=1e-4)


def test_a_face_that_a_gate_holds_is_no_free_surface():
    """The lower half of an upright face advances, and the upper half only sinks along the gate."""
    t, y, x = np.arange(6.0), np.arange(24.0), np.arange(20.0)
    cover = xr.DataArray(np.zeros((6, 24, 20)), {"t": t, "y": y, "x": x})
    cover[:, 3:, :10] = cover[4:, 3:, :16] = 1
    u = (cover * (cover.y > 12)).where(cover)
    facts = {"grain_diameter": 0.5, "density": 1, "gravity": 1, "y_axis": "down"}
    flow = gf.prepare(xr.Dataset({"u": u, "v": 0 * u + 1, "cover": cover}, attrs=facts))
    on_face = flow.surface_y[(flow.surface_t == 1) & (abs(flow.surface_x - 9.5) < 0.1)]
    assert on_face[on_face > 6].min() == 13 and on_face.max() > 20


def test_the_wide_film_against_the_simulation_that_it_shows(reference_data):
    folder, pixel = reference_data / "spheres" / "wide", 0.21897e-3
    stated = STATED | {"pixel_scale": pixel, "grain_diameter": "1.5328mm"}
    flow, truth = gf.prepare(folder / "film.mp4", **stated), xr.load_dataset(folder / "truth.nc")
    at = {"t": truth.t.values, "x": truth.x.values + 14 * pixel, "y": 315 * pixel - truth.y.values}
    there = flow[["u", "v", "velocity_sd"]].interp(at)
    dense = xr.load_dataset(folder / "observed.nc").u.notnull().values
    both = dense & there.u.notnull().values
    ours = np.array([there.u.values[both], -there.v.values[both]])
    true = np.array([truth.u_wall.values[both], truth.v_wall.values[both]])
    assert both.sum() > 0.75 * dense.sum()
    assert np.linalg.norm(ours - true) < 0.08 * np.linalg.norm(true)
    assert (ours * true).sum() / (true**2).sum() == pytest.approx(1, abs=0.015)
    assert 0.85 < np.mean(abs(ours - true) < 2 * there.velocity_sd.values[both]) < 0.99


def test_photographs_of_beads(run, reference_data):
    """OpenPIV 0.27 gives a median step of 0.49 pixels, upward, in this part of the picture."""
    folder = reference_data / "measured" / "indentation"
    flow = gf.read(folder).mean("t")
    bulk = flow.sel(y=slice(480, 960), x=slice(64, 1216))
    assert (bulk.grains == 1).all() and float(bulk.v.mean()) == pytest.approx(-0.49, abs=0.05)
    tops = flow.y[(flow.grains > 0.5).argmax("y")].sel(x=[100, 650, 900], method="nearest")
    np.testing.assert_allclose(tops, [380, 335, 410], atol=30)
    assert json.loads(run("inspect", folder, "--json")[1])["format"] == "film"
