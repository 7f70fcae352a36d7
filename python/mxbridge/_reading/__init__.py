"""Reads users' tables, from files or from memory, as blocks of Arrow columns. Importing this imports pyarrow."""
