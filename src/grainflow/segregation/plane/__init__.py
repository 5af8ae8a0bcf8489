"""A mixture that is carried by any plane flow, which does not feel its composition."""
