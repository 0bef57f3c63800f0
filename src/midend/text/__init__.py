"""The reader and the printer of LLVM's text form, and the way to and from bitcode."""
