"""What irls knows about the functions of the C and C++ libraries, and of its own runtimes.

`table.py` has a row for each function, and `entry.py` says what a row means. Nothing here depends
on the host's library. Whether a call really runs one of them is for `irls.analysis.library` to say.
"""
