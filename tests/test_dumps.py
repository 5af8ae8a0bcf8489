"""Particle simulations, against lattices whose packing and velocity are known exactly."""

import numpy as np
import pytest
from test_exports import INPUTS, WRITTEN

import grainflow as gf

D, DENSITY = 0.002, 2500
SI = {"vertical": "z", "length_unit": "m", "velocity_unit": "m/s", "time_step": 1e-5}


def lattice(*counts):
    """Touching spheres, sheared along x."""
    x, y, z = (np.indices(counts).reshape(3, -1) + 0.5) * D
    same = {"radius": D / 2, "mass": DENSITY * np.pi / 6 * D**3, "type": 1, "vy": 0, "vz": 0}
    columns = {"id": np.arange(len(x)), "x": x, "y": y, "z": z, "vx": 10 * z}
    return columns | {name: value + 0 * x for name, value in same.items()}


def snapshot(columns, step=0, box=(12, 4, 30), bounds="pp pp ff"):
    table = np.column_stack(list(columns.values()))
    head = f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{len(table)}\n"
    head += f"ITEM: BOX BOUNDS {bounds}\n"
    head += "".join(f"0 {side * D}\n" for side in box) + f"ITEM: ATOMS {' '.join(columns)}\n"
    return head + "".join(" ".join(f"{value:.8g}" for value in row) + "\n" for row in table)


@pytest.fixture
def prepared(tmp_path):
    def prepared(text, **conditions):
        (tmp_path / "a.dump").write_text(text)
        return gf.prepare(tmp_path / "a.dump", **SI | conditions)

    return prepared


def test_a_periodic_box_has_no_ends_and_unwrapped_grains_come_back(prepared):
    grains = lattice(12, 4, 16)
    flow = prepared(snapshot(grains))
    assert flow.packing == pytest.approx(np.pi / 6, rel=1e-3)
    assert flow.solid_fraction[0, 4].values == pytest.approx(np.pi / 6, rel=1e-3)
    assert flow.mass.sum().item() == pytest.approx(grains["mass"].sum())
    assert flow.surface_y.values == pytest.approx(16 * D, abs=D)
    far = grains.pop("x") + 12 * D * (grains["id"] % 5 - 2)
    np.testing.assert_allclose(prepared(snapshot(grains | {"xu": far})).u, flow.u, rtol=1e-5)


def test_scaled_coordinates_in_a_tilted_box():
    plain, scaled = (gf.read(WRITTEN / f"lammps/triclinic{end}.dump") for end in ("", "_scaled"))
    np.testing.assert_allclose([scaled.x, scaled.y], [plain.x, plain.y], atol=1e-4)


@pytest.mark.parametrize("speed", [0, 0.3])
def test_a_glued_bed_is_no_part_of_the_flow(prepared, speed):
    grains = lattice(12, 4, 16)
    bed = grains["z"] < D
    for name, value in {"type": 2, "radius": D, "vx": speed}.items():
        grains[name][bed] = value
    flow = prepared(snapshot(grains))
    assert flow.grain_diameter == pytest.approx(D)
    assert "48 particles of type 2" in flow.reading_notes


def test_a_restart_replaces_its_steps_and_processes_add_up(tmp_path):
    grains = lattice(4, 4, 4)
    again = grains | {"vx": 0 * grains["x"] + 1}
    text = "".join(snapshot(grains, step) for step in (0, 10, 20, 30))
    (tmp_path / "a.dump").write_text(text + snapshot(again, 20))
    flow = gf.read(tmp_path / "a.dump")
    assert np.unique(flow.timestep, return_counts=True)[1].tolist() == [64] * 3
    assert (flow.vx[flow.timestep == 20] == 1).all()
    for rank in 0, 1:
        part = {name: column[rank::2] for name, column in grains.items() if name != "id"}
        (tmp_path / f"rank.{rank}").write_text(snapshot(part))
    assert gf.read(tmp_path / "rank.*").sizes["particle"] == 64


@pytest.mark.parametrize("size", [np.pi / 6 * D**3, np.pi / 4 * D**2])
def test_discs_have_their_material_s_density_whichever_mass_they_carry(prepared, size):
    discs = lattice(12, 1, 16)
    flow = prepared(snapshot(discs | {"mass": DENSITY * size + 0 * discs["x"]}))
    assert (flow.density, flow.packing) == pytest.approx((DENSITY, np.pi / 4), rel=1e-3)


def test_masses_are_converted_or_asked_about(prepared):
    grains = lattice(12, 4, 16)
    cgs = grains | {name: 100 * grains[name] for name in ("x", "y", "z", "radius")}
    text = snapshot(cgs | {"mass": 1000 * grains["mass"]}, box=(1200, 400, 3000))
    units = {"length_unit": "cm", "velocity_unit": "cm/s"}
    assert prepared("ITEM: UNITS\ncgs\n" + text, **units).density == pytest.approx(DENSITY)
    with pytest.raises(gf.InputError, match="--grain-density"):
        prepared(text, **units)


def test_the_diameter_is_weighted_by_volume():
    flow = gf.prepare(INPUTS / "lammps-two-sizes/bi.dump", vertical="z", grain_density=DENSITY)
    assert flow.grain_diameter == pytest.approx(1.5e-3)


def test_the_packing_of_a_periodic_layer(reference_data):
    flow = gf.prepare(reference_data / "faults/lammps-periodic/run.dump", vertical="z")
    assert flow.packing == pytest.approx(0.593, abs=0.003)
