"""mxRec's names for the modules of :mod:`mxbridge.optimizers`."""
