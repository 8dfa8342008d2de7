"""How inner loops are compiled: cached on disk, free of the interpreter's lock, and with NaN still honoured."""

import numba

kernel = numba.njit(cache=True, fastmath={"contract", "reassoc", "arcp"}, nogil=True, error_model="numpy")
