"""Typed views of recipe, infra and profile, after their schemas have accepted them."""
