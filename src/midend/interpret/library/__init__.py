"""The part of the C and C++ libraries that test programs need. It reaches nothing on the host but the
output."""
