"""The commands of ``mxbridge``. Each module has a ``run``, and is imported only when its command is chosen."""
