"""Proving a small change to a function of any size, loops included.

Both versions are followed side by side, with the claim that each value of the new one refines its
*twin* in the old. An instruction that is the same on both sides keeps that claim if its operands
do, whatever it means. What is left to prove is a few *regions* without branches, whose inputs are
free. The twins are only a guess: a bad one makes a region fail, and proves nothing false.
"""
