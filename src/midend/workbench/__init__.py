"""The public Python API.

Users never hold the objects of `ir`, whose fields are open and whose edits trust their caller. They hold views of
them (`views.py`), which have only the members that we keep, and check each edit (`editing.py`). So the built-in
passes pay nothing for the checks. This layer is never compiled, and so keeps its docstrings and signatures.
"""
