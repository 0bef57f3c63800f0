"""`midend cc`: clang's own jobs, with midend between its front end and its code generator."""

from midend.cli.cc.command import main

__all__ = ["main"]
