"""YAML with positions, inheritance, overrides, interpolation and shell text."""
