"""Lets mxRec's import lines run unchanged. Everything here is mxbridge's."""
