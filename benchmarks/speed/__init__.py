"""mxbridge against PyTorch, TensorFlow, FBGEMM and DL4J. ``make bench`` runs it."""
