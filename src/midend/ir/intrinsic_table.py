"""Moved to `schema.intrinsics`."""

from midend.ir.schema.intrinsics import Intrinsic as Intrinsic
from midend.ir.schema.intrinsics import find_intrinsic as find_intrinsic
