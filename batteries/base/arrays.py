"""Names for the NumPy columns that the library passes around."""

import numpy as np
from numpy.typing import NDArray

#: Measures, with NaN where a record has none.
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
#: Positions of options, outcomes or rules. Negative codes mean that there is none.
Codes = NDArray[np.int16]
#: Row numbers, or counts.
Rows = NDArray[np.intp]
