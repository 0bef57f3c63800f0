"""`midend report`: one web page of what each pass did to each function."""

from midend.cli.report.command import main

__all__ = ["main"]
