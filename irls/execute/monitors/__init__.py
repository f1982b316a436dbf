"""Checks of the annotations that constrain what happens during a call, such as `noalias`.

`base` explains how they work, and `budget` what they may cost.
"""
