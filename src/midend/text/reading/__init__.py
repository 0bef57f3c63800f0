"""The parts of the reader, from tokens up to whole globals."""
