"""Fits the particle collapse, and compares the curve and the pressure with the particles' own.

Usage: python compare.py, in the folder that holds collapse.dump and shear.csv
"""

import numpy as np
from matplotlib.figure import Figure

import grainflow as gf
from grainflow.data.particles import coarse_grain

dump = gf.read("collapse.dump")
result = gf.fit(dump, gf.MuI(), vertical="y")
print(result)

inertial, mu = np.loadtxt("shear.csv", delimiter=",", usecols=(0, 1), unpack=True)
sheared = gf.fit_points(inertial, mu)
print("\nPlane shear:", sheared, sep="\n")
common = np.linspace(*result.visited, 50)
gap = result.law(common) / np.interp(common, inertial[::-1], mu[::-1]) - 1
print(f"\nThe curves differ by {gap.min():+.1%} to {gap.max():+.1%} over the observed I.")

# The contacts' virial, spread over the same grid as the mass, is the particles' own pressure.
fields = result.fields
cell = float(fields.x[1] - fields.x[0])
virial = -(dump["c_stress[1]"] + dump["c_stress[2]"]).values / 2
position, velocity = (np.array([dump[a], dump[b]]) for a, b in (("x", "y"), ("vx", "vy")))
own = coarse_grain(dump.t.values, position, velocity, dump.mass.values, virial, cell).solid_fraction
own = own.assign_coords(fields.coords).where(fields.flowing == 1)
# Force chains make the pressure grainy, so compare means over 10 diameters and 5 frames too.
for label, size in ("cell by cell", 1), ("averaged", 5):
    blocks = {"x": size, "y": size, "t": size}
    ours, theirs = (
        p.coarsen(blocks, boundary="trim").sum() for p in (fields.p.where(own.notnull()), own)
    )
    error = float(((ours - theirs) ** 2).sum() / (theirs**2).sum()) ** 0.5
    print(f"Flowing pressure, {label}: {error:.1%}")
print(f"Mean flowing pressure: {float(fields.p.where(own.notnull()).mean() / own.mean()) - 1:+.1%}")

figure = Figure((9, 3.4), layout="constrained")
left, right = figure.subplots(1, 2)
curve = result.curve.sel(I=slice(*result.visited))
left.fill_between(curve.I, curve.low, curve.high, alpha=0.3, lw=0)
left.plot(curve.I, curve.mu, label="from the collapse")
left.plot(inertial, mu, "ko", ms=4, label="plane shear")
left.set(xlabel="I [-]", ylabel="μ [-]")
left.legend(frameon=False)
ours, theirs = (
    p.coarsen(x=5, y=5, t=5, boundary="trim").mean() for p in (fields.p.where(own.notnull()), own)
)
right.plot(theirs.values.ravel(), ours.values.ravel(), ".", ms=2)
right.axline((0, 0), slope=1, color="k", lw=0.7)
right.set(xlabel="the particles' pressure [Pa]", ylabel="fitted pressure [Pa]")
figure.savefig("comparison.png", dpi=100)
