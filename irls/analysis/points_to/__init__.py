"""Which heap objects belong together: a unification-based points-to analysis.

`graph` is the data structure, `local` and `calls` read one function into it, `library` knows what
libc does, and `solve` goes up the call graph. `links` keeps a list's head out of its nodes' class.
`heap` knows what allocates, `alignment` who relies on it, and `closed` if anything is ever freed.
"""
