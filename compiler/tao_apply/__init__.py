"""Submits compiled runs and follows them. It drives kubectl and Ray, and never imports the compiler."""
