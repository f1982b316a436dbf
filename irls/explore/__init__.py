"""One function on its way through LLVM: extracts, steps, remarks and assembly."""
