"""A^2 d^2 laplacian(g) = (mu_2 - mu_s) g [(mu_s - mu) / (mu_2 - mu) + I / I0]"""

from grainflow.physics.laws.mu_i import MuI
from grainflow.physics.parameters import Parameter, Unknown

AMPLITUDE = "A"


class Fluidity(MuI):
    """Kamrin & Henann (2015). The fluidity g = shear rate / mu spreads over A grains or more.

    Uniform flow follows mu(I), which is what calling it gives.
    """

    NAME = "fluidity"

    A: Parameter = Unknown(0.5, (0.0, 5.0))

    positive = (*MuI.positive, AMPLITUDE)

    @property
    def local(self) -> MuI:
        return MuI().at(self.parameters)


LAW = Fluidity
