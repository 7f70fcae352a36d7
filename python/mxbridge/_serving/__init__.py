"""Exports: writing them, and serving them with no ND4J."""
