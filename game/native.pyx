# cython: language_level=3, auto_pickle=False
"""The compiled part of `cbench.game`, which reads a game's own objects and indexes them.

native.pyi says what each call does. This module is linked with its own copy of libcbench.
"""

cimport cython
from libc.string cimport memset

import numpy as np

from ..core.errors import InputError, quote, suggest
from ..core.limits import check_objects, too_many_laps, too_many_pairs

include "../core/binding/header.pxi"
include "../core/binding/arrays.pxi"
include "../core/binding/calls.pxi"

include "binding/shapes.pxi"
include "binding/circles.pxi"
include "binding/readers.pxi"
include "binding/buffers.pxi"
include "binding/object_table.pxi"
include "binding/indexed_table.pxi"
include "binding/layer.pxi"
include "binding/casts.pxi"
include "binding/pairs.pxi"
include "binding/sprite_boxes.pxi"
include "binding/sprites.pxi"
