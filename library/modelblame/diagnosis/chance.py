"""The one source of chance in a diagnosis, so that the same question gets the same answer."""

import numpy as np

# Far from the small numbers that people choose. A table that was made with the same seed would have
# its rows picked by their values, and not by chance.
_SEED = 7_919_311


def generator() -> np.random.Generator:
    return np.random.default_rng(_SEED)
