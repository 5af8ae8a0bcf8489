"""grainflow on the peers' own input, with its estimates logged in the same way.

Usage: python collapse_grainflow.py OBSERVED.nc POINTS.npz
"""

import sys

import mixed_form as form
import numpy as np

import grainflow as gf

log = form.Log()
result = gf.fit(sys.argv[1], gf.MuI(I0=0.3), watch=lambda at: log.add(**at.estimates))
log.add(result.values["mu_s"], result.values["mu_2"])
log.show(result.evaluate(*np.load(sys.argv[2])["points"].T)["p"])
