"""Files that were once misread or refused, what programs really write, and their relatives."""

import gzip
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from test_readers import BAD, PIVLAB, TEXTS, U, V, X, Y, assert_sample, rows, zeroed

import grainflow as gf
from grainflow.io.points import read_points

INPUTS, WRITTEN = (Path(__file__).parent / name for name in ("inputs", "written"))
GRID, OUTLIERS = ([4, 5], 20, 1.85, -0.8125), ([4, 5], 17, 1.870588, -0.823529)
PARTICLES, SLICE = (3, None, 360, 0.05, -0.0125), (1, [4, 5], 20, 0.25, -0.02)
RIGHT = {
    INPUTS / "pivlab-mean-frame/frames": (3, [4, 5], 60, 3.7, -1.625),
    INPUTS / "paraview-csv-misread/slice.csv": (1, *GRID),
    INPUTS / "jpiv-invalid-flag/field.jvc": (1, *OUTLIERS),
    INPUTS / "openpiv-rows-by-x/field.txt": (1, *OUTLIERS),
    INPUTS / "openpiv-zeroed-outliers/field_flt.txt": (1, *OUTLIERS),
    INPUTS / "vtk-alpha-phase/slice.vtu": (1, [4, 5], 15, 1.8, -0.75),
    INPUTS / "netcdf-fill/a.nc": (1, [10, 10], 60, 0.1, 0.1),
    INPUTS / "dump-repeated-timestep/run.dump": PARTICLES,
    INPUTS / "liggghts-type-type/run.dump": PARTICLES,
    INPUTS / "liggghts-empty-first-file/post": PARTICLES,
    INPUTS / "dump-gzip/run.dump.gz": PARTICLES,
    INPUTS / "mercury-data/run.data": (2, None, 12, 0.1, 0),
    INPUTS / "vtk-polydata/slice.vtk": (1, *GRID),
    INPUTS / "foam-raw-phase-name/Ua_plane.raw": (1, *GRID),
    INPUTS / "pivlab-vtk/PIVlab_0001.vtk": (1, *OUTLIERS),
    INPUTS / "pivlab-mat-from-script/result.mat": (2, [4, 5], 36, 1.588889, -0.8125),
    INPUTS / "davis10-text/B0001.txt": (1, [6, 8], 48, 0.1, 0.02),
    INPUTS / "trackpy-dx-dy/tracks.csv": (3, None, 24, 3.126375, -0.50325),
    WRITTEN / "paraview/slice_y.csv": SLICE,
    WRITTEN / "paraview/slice_y.vtp": SLICE,
    WRITTEN / "paraview/slice_z.vtk": SLICE,
    WRITTEN / "paraview/spreadsheet.csv": SLICE,
    WRITTEN / "paraview/resampled.vti": (1, [4, 6], 20, 0.25, -0.02),
    WRITTEN / "paraview/csv_one_file": (3, [4, 5], 60, 0.5, -0.02),
    WRITTEN / "paraview/pvd": (3, [4, 5], 60, 0.5, -0.02),
    WRITTEN / "openfoam/VTK": (3, [6, 4], 36, 0, -0.023418),
    WRITTEN / "openfoam/rawFace": (3, [6, 4], 36, 0, -0.023418),
    WRITTEN / "liggghts/vtk": (3, None, 36, 0.1, 0),
    WRITTEN / "liggghts/text": (3, None, 36, 0.1, 0),
}


def facts_of(source):
    if any(re.search(r"\.vt.$", path.name) for path in [source, *source.glob("**/*")]):
        pytest.importorskip("vtkmodules", reason="needs the vtk extra")
    found = gf.inspect(source)
    return [found[name] for name in ("frames", "shape", "n_valid", "mean_u", "mean_v")]


def read(tmp_path, text, name="a.txt"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return gf.read(tmp_path / name)


@pytest.mark.parametrize("source", RIGHT, ids=lambda path: "/".join(path.parts[-2:]))
def test_plain_zipped_and_under_gzip(source, tmp_path):
    found = facts_of(source)
    assert found[:3] == list(RIGHT[source][:3])
    assert found[3:] == pytest.approx(RIGHT[source][3:], abs=2e-6)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in [source, *source.glob("**/*")]:
            archive.write(path, path.relative_to(source.parent))
    assert facts_of(tmp_path / "a.zip") == found
    if source.is_file() and source.suffix != ".gz":
        (packed := tmp_path / f"{source.name}.gz").write_bytes(gzip.compress(source.read_bytes()))
        assert facts_of(packed) == found
        packed.write_bytes(packed.read_bytes()[:-12])
        with pytest.raises(gf.InputError, match="cut off"):
            gf.read(packed)


def test_times_come_from_the_files_or_are_even():
    pytest.importorskip("vtkmodules", reason="needs the vtk extra")
    for source in "openfoam/VTK", "openfoam/rawFace":
        assert gf.read(WRITTEN / source).t.values.tolist() == [0.01, 0.02, 0.03]
    assert gf.read(WRITTEN / "openfoam/dam_31.vtk").t.item() == 0.1
    stepped = gf.inspect(INPUTS / "openfoam-series/series")
    assert "evenly spaced" in stepped["notes"][0]
    assert gf.read(INPUTS / "openfoam-series/series").t.values.tolist() == [0, 1, 2, 3]
    flow = gf.read(INPUTS / "names-decimal-times/frames")
    assert flow.u.mean(("x", "y")).values.tolist() == [1, 2, 3, 4, 5, 6]
    assert flow.t.values.tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("numbers", "times"),
    [
        ("1.8 1.9 1.10", [0, 1, 2]),
        ("0,5 1 1,5 2,5", [0, 1, 2, 4]),
        ("5e-05 0.0001 0.00015", [0, 1, 2]),
        ("_0_05 _0_1 _0_15 _0_2", [0, 1, 2, 3]),
        ("_-2 _-1 _0 _1", [0, 1, 2, 3]),
        ("0 33 67 100 167", [0, 1, 2, 3, 5]),
    ],
)
def test_numbers_in_names(numbers, times, tmp_path):
    for index, number in enumerate(numbers.split()):
        (tmp_path / f"f{number}.csv").write_text("x y u v\n" + rows(X, Y, index, V))
    flow = gf.read(tmp_path)
    assert (flow.t.values.tolist(), flow.u[:, 0, 0].values.tolist()) == (
        times,
        [*range(len(times))],
    )


def test_numbers_that_count_no_frames(tmp_path):
    for number in 0, 13, 41, 90:
        (tmp_path / f"f{number}.txt").write_text(TEXTS["pivlab"])
    assert any("0, 13, 41, 90" in question for question in gf.inspect(tmp_path)["missing"])
    (tmp_path / "f99999999.txt").write_text(TEXTS["pivlab"])
    with pytest.raises(gf.InputError, match="f99999999"):
        gf.read(tmp_path)


@pytest.mark.parametrize("fraction", [0.3, 0.6, 0.95])
def test_a_vtk_file_that_is_cut_never_passes_or_crashes(fraction, tmp_path):
    pytest.importorskip("vtkmodules", reason="needs the vtk extra")
    whole = (WRITTEN / "liggghts/vtk/tutorial_500.vtk").read_bytes()
    (tmp_path / "a.vtk").write_bytes(whole[: int(fraction * len(whole))])
    with pytest.raises(gf.InputError, match="cut off"):
        gf.read(tmp_path / "a.vtk")


SPEED, FACTORS = np.hypot(U, V), "conversion factor xy (px -> m): 0.1, conversion factor uv (): 2"
FLAT = 0.01 + 1e-8 * np.sin(X * Y)
MORE = {
    "imagej-piv": rows(X, Y, U, V, SPEED, 0, 0.7, *[1] * 8, np.where(BAD, 999, 21 * (X == 1))),
    "jpiv": 'TITLE="jpiv vector field"\nVARIABLES="x" "y" "dx" "dy" "col 5"\nZONE I=4 J=3 F=POINT\n'
    + rows(X, Y, U, V, np.where(BAD, -1, 0.8)),
    "pivlab-tecplot": f"# PIVlab\n# FRAME: 1, {FACTORS}\n# x [m] y [m] u [m/frame] v [m/frame]\n"
    'TITLE = "a"\nVARIABLES = "x", "y", "u", "v", "isNaN"\nZONE I=4, J=3, K=1, F=POINT, T="1"\n'
    + rows(X, Y, zeroed(U), zeroed(V), BAD),
    "openpiv": rows(X, Y, U, V, 2 * BAD, 1.5 + X),
    "davis": '#DaVis 10.2 2C vector field 4 3 4 "x [mm]";"y [mm]";"Vx [m/s]";"Vy [m/s]";"isValid"\n'
    + rows(X, Y, U, V, ~BAD, separator=";"),
    "openfoam-raw": "# face_x face_y face_z alpha.air U.air_x U.air_y U.air_z U.sand_x U.sand_y "
    "U.sand_z\n" + rows(X, Y, FLAT, np.where(BAD, 1, 0.4), 9, 9, 0, U, V, 0),
    "csv": "x [mm],z [cm],y [mm],ux [m/s],uy [m/s],uz [mm/s],valid\n"
    + rows(X, Y / 10, 5, U, 0, 1000 * V, ~BAD, separator=",").replace(",1\n", ",True\n"),
}


@pytest.mark.parametrize("name", MORE)
def test_more_formats(name, tmp_path):
    flow = read(tmp_path, MORE[name])
    assert flow.format == name
    assert_sample(flow)
    assert name != "pivlab-tecplot" or flow.velocity_unit == "m/s"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("a,b,c,d\n" + rows(X, Y, U, V, separator=","), "a, b, c, d"),
        ("pos x  pos y  vel x  vel y\n" + rows(X, Y, U, V), "pos x"),
        (rows(X, Y, 0, U, V, 0), "names no columns"),
        (rows(X, Y, U, V, ~BAD), "column 5"),
        ("x y u v status\n" + rows(X, Y, U, V, 3 * BAD), "status"),
        ("x y u v keep\n" + rows(X, Y, U, V, ~BAD), "keep"),
        ("x y u v valid\n" + rows(X, Y, U, V, 1 - 2 * BAD), "-1"),
        ("x y u v mask\n" + rows(X, Y, zeroed(U), zeroed(V), ~BAD), "mask"),
        ("x y u v type\n" + rows(X, Y, U, V, 1 + BAD), "type"),
        ("x y u v\n" + rows(X, Y, np.where(BAD, -9999, U), V), "-9999"),
        ("# column 1: y\n# column 2: x\n#\n" + rows(Y, X, V, U), "column 1"),
        ("t_ms x y u v\n" + rows(5, X, Y, U, V), "t_ms"),
        ("x y z u v w\n" + rows(X, Y, X * Y, U, V, 0), "volume"),
        ("x[mm] y[parsnips] u v\n" + rows(X, Y, U, V), "parsnips"),
        ("x;y;u;v\n" + rows(X, Y, U, V, separator=";").replace("2.1", "2,1"), "two decimal"),
        ("x;y;u;v\n1,008;16;1;1\n992;16;1;1\n", "thousands"),
        ("x y u v\n" + rows(X, Y, U, V).replace("2.1 ", ""), "line 3"),
        ("n x y u v\n" + rows(X, X, Y, U, V) + "Total 30 240 32 -4\n", "Total"),
        ((WRITTEN / "paraview/cell_data.csv").read_text(), "Cell Centers"),
    ],
)
def test_what_is_not_understood_is_named(text, named, tmp_path):
    with pytest.raises(gf.InputError, match=re.escape(named)):
        read(tmp_path, text)


@given(st.integers(0, 999), st.sampled_from(["%.4f", "%.6e", "%.10g"]), st.integers(3, 4))
def test_a_cut_last_number_is_told_from_a_missing_line_end(tmp_path_factory, seed, style, cut):
    folder, v = tmp_path_factory.mktemp("cut"), np.random.default_rng(seed).uniform(1, 9, 12)
    lines = (f"{x} {y} 1 {style % value}" for x, y, value in zip(X.flat, Y.flat, v, strict=True))
    text = "x y u v\n" + "\n".join(lines)
    assert read(folder, text).v.values.ravel() == pytest.approx(v, rel=1e-4)
    try:
        said = read(folder, text[:-cut]).attrs.get("reading_notes", "")
    except gf.InputError as error:
        said = str(error)
    assert "cut off" in said


@pytest.mark.parametrize("name", ["utf16.txt", "micro1252.csv", "pts.xlsx", "../div0-first-row/*"])
def test_points_as_windows_saves_them(name, run):
    status, output, _ = run("fit-points", INPUTS / "windows-files" / name, "--out", "r")
    assert status == 0
    assert [gf.load("r").values[n] for n in ("mu_s", "mu_2")] == pytest.approx([0.38, 0.646], 2e-3)
    for said in output, repr(gf.load("r")), Path("r/report.html").read_text(encoding="utf-8"):
        assert ("1 of 25 rows" in said and "line 2 (#DIV/0!)" in said) == ("div0" in name)


def test_points_are_not_taken_by_position_under_a_heading(run):
    Path("a.csv").write_text("rate,p,ratio\n" + rows(X, Y, U, separator=","))
    assert "rate, p, ratio" in run("fit-points", "a.csv", "--out", "r")[2]
    Path("b.csv").write_text("I,p,mu\n0.1,9,0.4\n0.2,8,0.5,,slipped\n")
    assert read_points([Path("b.csv")], False)[0].tolist() == [[0.1, 0.2], [0.4, 0.5]]


def test_friction_that_falls_gets_no_verdict(run):
    run("fit-points", INPUTS / "points-falling-friction/points.csv", "--weighted", "--out", "r")
    assert not gf.load("r").sound
    inertial, noise = np.geomspace(1e-3, 0.5, 20), np.random.default_rng(0).normal(0, 0.002, 20)
    gentle = gf.fit_points(inertial, 0.5 - 0.05 * inertial + noise, gf.MuI(I0=0.279))
    assert [check.name for check in gentle.checks if not check.passed] == ["fall of the points"]


def test_micrometres_survive_any_encoding():
    old, new = (gf.read(INPUTS / "cp1252-micrometres" / n) for n in ("cp1252.csv", "utf-8.csv"))
    xr.testing.assert_identical(old, new)
    assert old.length_unit == "µm"


def test_a_flipped_axis_hides_no_displacement():
    missing = gf.inspect(INPUTS / "pivlab-flipped-x-displacement")["missing"]
    assert missing[0].startswith("--pair-interval")


def test_pivlab_mat_drops_its_unlabelled_statistics(tmp_path):
    u = np.dstack([U * factor for factor in (1, 1.3, 0.8)])
    u = np.dstack([u, u.mean(2), u.std(2, ddof=1)])
    savemat(tmp_path / "a.mat", {"x": X, "y": Y, "u": u, "v": u, "typevector": np.ones(u.shape)})
    assert gf.read(tmp_path / "a.mat").sizes["t"] == 3


def test_tractrac_gives_measured_and_not_predicted_velocities(tmp_path):
    import h5py

    head = "# TracTrac v3.0\n#  Frame ID x y Vx Vy Ax Ay Vx(prediction) Vy(prediction) Error\n"
    text = read(tmp_path, head + rows(Y / 10, X, X, Y, U, V, 0, 0, 7, 7, -1))
    with h5py.File(tmp_path / "a_track.hdf5", "w") as file:
        file["Frame"] = (Y / 10).ravel().astype("u2")
        file["x"], file["u"] = (np.column_stack([a.flat, b.flat]) for a, b in ((X, Y), (U, V)))
    for flow in text, gf.read(tmp_path / "a_track.hdf5"):
        assert flow.format == "tractrac"
        np.testing.assert_allclose([flow.u, flow.t], [U.ravel(), Y.ravel() / 10], rtol=1e-6)


def test_tracks_give_their_own_velocities(tmp_path):
    found = gf.inspect(WRITTEN / "trackpy/filter_stubs.csv")
    assert (found["mean_u"], found["mean_v"]) == pytest.approx((1.5, -0.5), abs=0.02)
    assert not any("--pair-interval" in question for question in found["missing"])
    lost = "frame,particle,x,y,dx,dy\n0,0,0,0,2,0\n1,0,2,0,6,0\n4,0,8,0,2,0\n5,0,10,0,,\n"
    assert read(tmp_path, lost).u.values.tolist() == [2, 2, 2]


def test_a_netcdf_file_is_loaded_only_as_far_as_it_is_used(tmp_path):
    fields = {name: (("y", "x"), field) for name, field in {"u": U, "v": V, "T": U}.items()}
    flow = xr.Dataset(fields, {"x": X[0], "y": Y[:, 0]})
    flow.to_netcdf(tmp_path / "a.nc")
    assert set(gf.read(tmp_path / "a.nc")) == {"u", "v"}
    flow.assign(mask=(("y", "x"), BAD)).to_netcdf(tmp_path / "b.nc")
    with pytest.raises(gf.InputError, match="'mask'"):
        gf.read(tmp_path / "b.nc")


def test_many_netcdf_frames_with_packed_numbers(tmp_path):
    packed = np.where(BAD, -32767, 100 * U).round().astype("i2")
    fields = {"u": (("y", "x"), packed, {"scale_factor": 0.01}), "v": (("y", "x"), V)}
    for number in range(20):
        xr.Dataset(fields, {"x": X[0], "y": Y[:, 0]}).to_netcdf(tmp_path / f"{number}.nc")
    np.testing.assert_allclose(gf.read(tmp_path).u[19], np.where(BAD, np.nan, U))


def test_a_folder_with_two_flows_is_not_read_as_one(tmp_path, demo_folder):
    shutil.copytree(demo_folder, folder := tmp_path / "run [1]")
    (folder / "log2.txt").write_text("notes")
    assert gf.read(folder).format == "netcdf"
    for number in 1, 2:
        (folder / f"f{number}.txt").write_text(PIVLAB + rows(X, Y, U, V, 1, separator=","))
    with pytest.raises(gf.InputError, match=r"observed\.nc and f1\.txt"):
        gf.read(folder)
    assert gf.read(folder / "f*.txt").sizes["t"] == 2
