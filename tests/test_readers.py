import json
import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import grainflow as gf
from grainflow.io.file import File

X, Y = np.meshgrid([1.0, 2, 3, 4], [10.0, 20, 30])
U, V = X + Y / 100, -X / 8
BAD = (X == 2) & (Y == 20)


def rows(*columns, separator=" ", order="C"):
    table = np.column_stack([np.broadcast_to(column, X.shape).ravel(order) for column in columns])
    return "".join(separator.join(f"{value:g}" for value in row) + "\n" for row in table)


def zeroed(field):
    return np.where(BAD, 0, field)


PIVLAB = "PIVlab\nFRAME: 1\nx [m],y [m],u [m/s],v [m/s],Vector type [-]\n"
TEXTS = {
    "pivlab": PIVLAB
    + rows(X, Y, U, V, np.where(BAD, 2, np.where(X == 1, 3, 1)), separator=",", order="F"),
    "openpiv": "# x\ty\tu\tv\tflags\tmask\n" + rows(X, Y, zeroed(U), zeroed(V), 0, BAD),
    "davis": '#DaVis 8.1 2D-vector 32 4 3 "position" "mm" "position" "mm" "velocity" "m/s"\n'
    + rows(X, Y, zeroed(U), zeroed(V), separator="\t").replace(".", ","),
    "tecplot": 'TITLE = "B1"\nVARIABLES = "x [mm]", "y [mm]", '
    '"Velocity u [m/s]", "Velocity v [m/s]", "isValid"\n'
    'ZONE T="Frame 0", I=4, J=3, F=POINT\nSTRANDID=1, SOLUTIONTIME=0.4\n' + rows(X, Y, U, V, ~BAD),
    "tsi": 'TITLE="a" VARIABLES="X mm", "Y mm", "U m/s", "V m/s", "CHC", ZONE I=4, J=3, F=POINT\n'
    + rows(X, Y, U, V, np.where(BAD, -3, 1), separator=", "),
    "dantec": ">>*HEADER*<<\nGridSize:{Width=4, Height=3}\n>>*DATA*<<\n"
    "x,y,x (mm)[mm],y (mm)[mm],x (pix)[pix],y (pix)[pix],U[m/s],V[m/s],Status\n"
    + rows(X - 1, Y / 10 - 1, X, Y, 9 * X, 9 * Y, U, V, 16 * BAD, separator=","),
    "basilisk": "# 1:x 2:y 3:f 4:u.x 5:u.y\n"
    + rows(X, Y, ~BAD, U, V, order="F").replace("\n2 10", "\n\n2 10"),
    "csv": "Run 7\n\nVy;X;Y;Vx;Valid\n" + rows(V, X, Y, U, ~BAD, separator=";"),
}


def assert_sample(flow):
    np.testing.assert_allclose(flow.u[0], np.where(BAD, np.nan, U), rtol=1e-6)
    np.testing.assert_allclose(flow.v[0], np.where(BAD, np.nan, V), rtol=1e-6)
    assert (flow.x.values.tolist(), flow.y.values.tolist()) == ([1, 2, 3, 4], [10, 20, 30])


@pytest.mark.parametrize("name", TEXTS)
def test_text_formats_honour_their_flags(name, tmp_path):
    (tmp_path / "a.txt").write_text(TEXTS[name])
    flow = gf.read(tmp_path / "a.txt")
    assert flow.format == name
    assert_sample(flow)


@pytest.mark.parametrize("text", [rows(X, Y, U, V, BAD), rows(X, Y, U, V, 1 + BAD, order="F")])
def test_tables_without_names_are_told_apart_by_their_order(text, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    assert_sample(gf.read(tmp_path / "a.txt"))


def test_pivlab_mat_prefers_validated_vectors(tmp_path):
    def cells(*frames):
        array = np.empty((len(frames), 1), object)
        for index, frame in enumerate(frames):
            array[index, 0] = frame
        return array

    stored = {"x": X, "y": Y, "u_original": U, "v_original": V, "typevector_original": 1 + 0 * X}
    stored = {name: cells(value, value) for name, value in stored.items()}
    for name, value in ("u", U), ("v", V), ("typevector", 1 + BAD):
        stored[f"{name}_filtered"] = cells(value, np.empty(0))
    savemat(tmp_path / "a.mat", stored | {"units": "[px] respectively [px/frame]"})
    flow = gf.read(tmp_path / "a.mat")
    assert_sample(flow)
    assert np.isfinite(flow.u[1]).all()
    assert (flow.length_unit, flow.velocity_unit) == ("px", "px/frame")


def test_vtk(tmp_path):
    meshio = pytest.importorskip("meshio", reason="needs the vtk extra")
    points, velocity = (
        np.column_stack([a.flat, b.flat, np.zeros(12)]) for a, b in ((X, Y), (U, V))
    )
    fields = {"Velocity": velocity, "alpha": 1.0 * ~BAD.ravel()}
    meshio.write_points_cells(tmp_path / "a.vtu", points, [("quad", [[0, 1, 5, 4]])], fields)
    assert_sample(gf.read(tmp_path / "a.vtu"))


def test_netcdf_with_other_names(tmp_path):
    fields = {
        name: (("Time", "Y", "X"), [np.where(BAD, np.nan, field)], {"units": "mm s-1"})
        for name, field in (("Vx", U), ("Vy", V))
    }
    xr.Dataset(fields, {"X": ("X", X[0], {"units": "mm"}), "Y": Y[:, 0], "Time": [0.0]}).to_netcdf(
        tmp_path / "a.nc"
    )
    flow = gf.read(tmp_path / "a.nc")
    assert_sample(flow)
    assert (flow.length_unit, flow.velocity_unit) == ("mm", "mm s-1")


@pytest.mark.parametrize(("numbers", "times"), [((1, 2, 10), [0, 1, 9]), ((11, 1, 3), [0, 1, 5])])
def test_frames_sort_by_number_and_keep_their_gaps(numbers, times, tmp_path):
    for number in numbers:
        (tmp_path / f"run7_{number}.txt").write_text(
            PIVLAB + rows(X, Y, number, V, 1, separator=",")
        )
    (tmp_path / "notes.txt").write_text("sand")
    for source in tmp_path, tmp_path / "run*.txt":
        flow = gf.read(source)
        assert flow.u[:, 0, 0].values.tolist() == sorted(numbers)
        assert flow.t.values.tolist() == times


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("", "empty"),
        (TEXTS["pivlab"][:-9], "cut off"),
        (TEXTS["pivlab"].rsplit("\n", 2)[0], "cut off"),
        (PIVLAB + rows(X + 1, Y, U, V, 1, separator=","), "another grid"),
        (TEXTS["pivlab"].replace("[m]", "[px]"), "other units"),
        (TEXTS["pivlab"].replace("4.3", "4.3x"), "4.3x"),
        (TEXTS["pivlab"].replace("4.3", "inf"), "infinite"),
        (TEXTS["tsi"], "looks like tecplot"),
    ],
)
def test_a_bad_frame_is_named(second, cause, tmp_path):
    (tmp_path / "f1.txt").write_text(TEXTS["pivlab"])
    (tmp_path / "f2.txt").write_text(second)
    with pytest.raises(gf.InputError, match=f"f2.txt.*{re.escape(cause)}"):
        gf.read(tmp_path)


@given(
    st.lists(
        st.tuples(*[st.floats(-1e6, 1e6).map(lambda v: round(v, 4))] * 2), min_size=2, max_size=8
    ),
    st.sampled_from(
        [("\t", "."), ("\t", ","), (";", ","), (";", "."), (",", "."), (" ", "."), (" ", ",")]
    ),
    st.sampled_from(["", "Shear cell, 3 March\n", "\ufeff", "# 20 C 40 %\n\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_tables_read_alike_however_they_were_saved(tmp_path_factory, values, style, title, end):
    separator, point = style
    lines = [separator.join(f"{value:.4f}".replace(".", point) for value in row) for row in values]
    path = tmp_path_factory.mktemp("table") / "a.csv"
    path.write_bytes((title + end.join([f"Z [mm]{separator}C", *lines]) + end).encode())
    table = File(path).table
    assert table.need("z").unit == "mm"
    assert np.transpose([table.need("z").values, table.need("c").values]) == pytest.approx(
        np.array(values)
    )


def test_a_row_of_units_is_read_and_a_spoilt_first_row_reported(tmp_path):
    (path := tmp_path / "a.csv").write_text("z,c\nmm,-\n1,0.5\n2,0.6\n")
    assert File(path).table.need("z").to("m", "z") == pytest.approx([0.001, 0.002])
    path.write_text("z,c\nabout 1,0.5\n2,0.6\n")
    with pytest.raises(gf.InputError, match="about 1"):
        File(path).table.need("z")


@pytest.mark.parametrize(
    "kind", ["davis_txt", "davis_vc7", "openpiv", "pivlab_txt", "tsi_vec", "lammps_dump"]
)
def test_real_exports(kind, run, reference_data):
    if kind == "davis_vc7":
        pytest.importorskip("lvpyio", reason="needs the davis extra")
    expected = json.loads((reference_data / "exports" / "expected.json").read_text())
    names = [name for name in expected if name.startswith(kind)]
    assert names
    for name in names:
        status, output, _ = run("inspect", reference_data / "exports" / name, "--json")
        assert status == 0
        found = json.loads(output)
        for fact in expected[name].keys() - {"valid_rule", "flag_counts", "note", "pair_dt_s"}:
            numeric = fact.startswith("mean") or fact.endswith("range")
            assert found[fact] == (
                pytest.approx(expected[name][fact], rel=2e-5) if numeric else expected[name][fact]
            )
