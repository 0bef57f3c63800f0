"""Calls of the C library that are constants, a few instructions, or calls of simpler functions.

Each rewrite gives the call's value, and the call then goes. It calls only functions that come later in this order, so
rewriting ends: checked forms, formatting, streams, `strcat`, `stpcpy`, other strings, `strlen`, `memcmp`, `bcmp`,
`pow`, `exp2`, the rest of the mathematics from wide to narrow, intrinsics.
"""
