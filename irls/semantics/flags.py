"""The flags that make an instruction's result poison when what they claim is false.

The rule of each instruction says what its flags claim. Dropping any of them is always correct.
"""

from irls.ir.instructions import FastMath

#: The flags that only `getelementptr` takes. `inbounds` implies `nusw`.
GEP_FLAGS = ("inbounds", "nusw")
#: All but the fast-math flags, in the order in which LLVM prints them.
POISON_FLAGS = (*GEP_FLAGS, "nuw", "nsw", "exact", "disjoint", "nneg", "samesign")
#: The other fast-math flags make no poison. They only allow more results.
POISON_FAST_MATH = FastMath.nnan | FastMath.ninf
