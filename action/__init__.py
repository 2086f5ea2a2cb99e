"""What runs inside an Actions job."""

import gates  # noqa: F401 (it keeps the released import paths working)
