"""Objects -> file contents."""
