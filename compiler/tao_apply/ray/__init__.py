"""Ray's REST API, reached through kubectl."""
