"""grainflow on the peers' own input, with its estimates logged in the same way.

Usage: python collapse_grainflow.py OBSERVED.nc
"""

import os
import sys

import mixed_form as form

import grainflow as gf

os.environ.setdefault("PJRT_NPROC", "1")
log = form.Log()
result = gf.fit(sys.argv[1], gf.MuI(I0=0.3), watch=lambda at: log.add(**at.estimates))
log.add(result.values["mu_s"], result.values["mu_2"])
log.show()
