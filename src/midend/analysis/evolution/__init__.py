"""Scalar evolution: integers and pointers as functions of the trips of their loops. Start at `evolution`."""
