"""The law and the pressure from measured velocities, in the four steps of docs/method.md.

1. `network` fits the velocities, for their gradients and accelerations.
2. `stress` solves each frame's stress with the velocities held, and fits the law to it.
3. `budget` finds how far that law could be off.
4. `checks` tests whether any such law explains the flow.

`fit` runs them, and `result` gathers what they found.
"""
