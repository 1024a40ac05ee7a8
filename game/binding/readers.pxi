# Reading the boxes and circles of a game's own objects.
#
# Three shortcuts rely on pygame's internals. A rect is read straight from its memory, a sprite of
# pygame-ce without calling its `rect` property, and a group from its dictionary. `recognise_pygame`
# tests each shortcut first. Where one fails, as it may in a later pygame, the public API is used,
# which is only slower.

import sys

from cpython.dict cimport PyDict_Next
from cpython.object cimport Py_TYPE, PyObject, PyTypeObject
from cpython.ref cimport Py_DECREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.string cimport memcmp

from ..core.rects import corners_of, is_rect, rect_of


cdef extern from "Python.h":
    PyObject *_PyType_Lookup(PyTypeObject *, name)
    bint PyObject_TypeCheck(instance, PyTypeObject *)

cdef extern from *:
    """
    #define has_plain_attributes(thing) (Py_TYPE(thing)->tp_getattro == PyObject_GenericGetAttr)
    #define version_of_type(thing) (Py_TYPE(thing)->tp_version_tag)
    #if PY_VERSION_HEX < 0x030D0000
    #define find_attribute _PyObject_LookupAttr
    #else
    #define find_attribute PyObject_GetOptionalAttr
    #endif
    """
    bint has_plain_attributes(thing)
    unsigned int version_of_type(thing)
    int find_attribute(thing, name, PyObject **found) except -1

# These are set once, when pygame is first seen, and never change.
cdef object pygame_sprite = None
cdef type IntRect = None
cdef type FloatRect = None
cdef object rect_property = None
cdef object group_iter = None
cdef object group_sprites = None

cdef tuple CENTRE_ATTRIBUTES = ("centre", "center", "position", "pos")
cdef double MAX_CIRCLE_VALUE = 1e100  # Beyond this, the squares of distances might overflow.

cdef enum RectKind:
    NO_RECT, INT_RECT, FLOAT_RECT


cdef inline attribute_or_none(thing, name):
    """Like getattr() with a default of None, but far faster because it makes no exception."""
    cdef PyObject *found = NULL
    if not find_attribute(thing, name, &found):
        return None
    value = <object>found
    Py_DECREF(value)  # The call gave one reference, and the cast took another.
    return value


cdef inline void *fields_of(rect) noexcept:
    return <char *><PyObject *>rect + sizeof(PyObject)


cdef int recognise_pygame() except -1:
    global pygame_sprite, IntRect, FloatRect, rect_property, group_iter, group_sprites
    if pygame_sprite is not None or "pygame.sprite" not in sys.modules:
        return 0
    import pygame

    cdef int[4] ints = [1, 2, 3, 4]
    cdef float[4] floats = [1, 2, 3, 4]
    test_rect = pygame.Rect(1, 2, 3, 4)
    if has_fields(test_rect, ints):
        IntRect = type(test_rect)
    if hasattr(pygame, "FRect") and has_fields(pygame.FRect(1, 2, 3, 4), floats):
        FloatRect = pygame.FRect
    sprite = pygame.sprite.Sprite()
    sprite.rect = test_rect
    if getattr(sprite, "_Sprite__rect", None) is test_rect:
        rect_property = pygame.sprite.Sprite.rect
    group = pygame.sprite.Group(sprite)
    if type(getattr(group, "spritedict", None)) is dict and list(group.spritedict) == [sprite]:
        group_iter, group_sprites = type(group).__iter__, type(group).sprites
    pygame_sprite = pygame.sprite
    return 0


cdef bint has_fields(rect, const void *fields) except -1:
    is_large_enough = type(rect).__basicsize__ >= sizeof(PyObject) + 16
    return is_large_enough and (<char *>fields_of(rect))[:16] == (<char *>fields)[:16]


cdef inline RectKind read_rect(rect, double *box) noexcept:
    """Write a rect's x and y, then the opposite corner. A negative size leaves them swapped."""
    cdef const int *ints = <int *>fields_of(rect)
    cdef const float *floats = <float *>fields_of(rect)
    if IntRect is not None and PyObject_TypeCheck(rect, <PyTypeObject *>IntRect):
        box[0], box[1], box[2], box[3] = ints[0], ints[1], ints[2], ints[3]
        box[2] += box[0]
        box[3] += box[1]
        return INT_RECT
    if FloatRect is not None and PyObject_TypeCheck(rect, <PyTypeObject *>FloatRect):
        box[0], box[1], box[2], box[3] = floats[0], floats[1], floats[2], floats[3]
        box[2] += box[0]
        box[3] += box[1]
        return FLOAT_RECT
    return NO_RECT


cdef inline void order_corners(double *box) noexcept:
    if box[2] < box[0]:
        box[0], box[2] = box[2], box[0]
    if box[3] < box[1]:
        box[1], box[3] = box[3], box[1]


# Python gives a class a new version tag whenever the class changes, and never reuses a tag. A tag
# of 0 means that the class has none.
cdef unsigned int cached_version = 0
cdef bint cached_has_rect_property = False


cdef inline bint has_rect_property(thing) noexcept:
    """Whether `rect` is pygame-ce's own property.

    Most sprites are of the same class as the one before, so the last class's result is cached.
    """
    global cached_version, cached_has_rect_property
    if rect_property is None:
        return False
    if cached_version == 0 or version_of_type(thing) != cached_version:
        cached_has_rect_property = (
            _PyType_Lookup(Py_TYPE(thing), "rect") == <PyObject *>rect_property
            and has_plain_attributes(thing)
        )
        cached_version = version_of_type(thing)
    return cached_has_rect_property


cdef inline rect_of_sprite(sprite):
    return sprite._Sprite__rect if has_rect_property(sprite) else sprite.rect


cdef inline rect_or_none(thing):
    return attribute_or_none(thing, "_Sprite__rect" if has_rect_property(thing) else "rect")


cdef inline bint is_standard_group(collection) noexcept:
    """Whether a collection is a pygame group that iterates over the keys of its dictionary."""
    cdef PyTypeObject *kind = Py_TYPE(collection)
    return (
        _PyType_Lookup(kind, "__iter__") == <PyObject *>group_iter
        and _PyType_Lookup(kind, "sprites") == <PyObject *>group_sprites
        and group_iter is not None
    )


cpdef list list_of(collection):
    """List a collection. For a standard pygame group, this skips three Python method calls."""
    if is_standard_group(collection):
        return list(collection.spritedict)
    return list(collection if is_sequence(collection) else iter(collection))


cpdef bint has_same_items(collection, list things) except -1:
    """Whether a collection has exactly these objects in this order. Only addresses are read."""
    cdef Py_ssize_t position = 0
    cdef Py_ssize_t count
    cdef PyObject **expected
    cdef PyObject *key
    recognise_pygame()
    if is_standard_group(collection) and type(collection.spritedict) is dict:
        sprites = collection.spritedict
        expected = PySequence_Fast_ITEMS(things)
        if len(sprites) != len(things):
            return False
        while PyDict_Next(sprites, &position, &key, NULL):
            if key != expected[0]:
                return False
            expected += 1
        return True
    if not is_sequence(collection):
        collection = list_of(collection)
    if len(collection) != len(things):
        return False
    expected, count = PySequence_Fast_ITEMS(things), len(things)
    if count == 0:
        return True
    return memcmp(PySequence_Fast_ITEMS(collection), expected, count * sizeof(key)) == 0


cdef inline bint is_valid_box(const double *box, int dims) noexcept:
    cdef int axis
    for axis in range(dims):
        if not -INFINITY < box[axis] <= box[dims + axis] < INFINITY:
            return False
    return True


cdef inline bint is_sequence(thing) noexcept:
    return type(thing) is tuple or type(thing) is list


cdef int read_corners(corners, double *box) except -1:
    """Copy corners into `box`, and return the number of dimensions.

    Return 0 for anything but a tuple or a list of numbers that doubles hold exactly.
    """
    if not is_sequence(corners) or len(corners) not in (4, 6):
        return 0
    cdef int count = len(corners)
    cdef int side
    for side in range(count):
        number = corners[side]
        if not isinstance(number, float) and not (type(number) is int and abs(number) < 1e15):
            return 0
        box[side] = number
    return count // 2


cdef class BoxReader:
    cdef int read(self, thing, double *box) except -1:
        """Write an object's box, which must be valid, and return its number of dimensions."""
        raise NotImplementedError

    cdef int read_shape(self, thing, Shape *shape) except -1:
        shape.radius = 0
        return self.read(thing, shape.core)


cdef class ThingReader(BoxReader):
    cdef readonly object box_of
    cdef object as_boxes
    cdef str name
    cdef object circle_of

    def __init__(self, box_of, as_boxes, str name, circle_of=None):
        self.box_of = box_of
        self.as_boxes = as_boxes
        self.name = name
        self.circle_of = circle_of

    def __reduce__(self):
        return ThingReader, (self.box_of, self.as_boxes, self.name, self.circle_of)

    def __call__(self, thing):
        cdef Shape shape
        recognise_pygame()
        cdef int dims = self.read_shape(thing, &shape)
        return tuple_of(shape.core, 2 * dims), shape.radius

    cdef int read_shape(self, thing, Shape *shape) except -1:
        circle = None if self.circle_of is None else self.circle_of(thing)
        if circle is not None:
            return read_circle(thing, circle, shape)
        source = thing if self.box_of is None else self.box_of(thing)
        cdef double *box = shape.core
        cdef int dims = read_common_box(source, box)
        if dims == 0:
            circle = circle_or_none(source)
            if circle is not None:
                return read_circle(source, circle, shape)
            corners = corners_of(rect_of(source))
            if corners is source and not hasattr(source, "__len__") and np.ndim(source) == 0:
                raise InputError(
                    f"{self.name}: cannot find the box of a {type(source).__name__}. Give it a "
                    "`rect`, a `bb`, a `box` of corners, or a `radius` and a `position`."
                )
            if isinstance(corners, np.ndarray) and corners.dtype.kind == "f":
                corners = corners.tolist()
            dims = read_corners(corners, box)
        if dims == 0:
            # `as_boxes` converts any other form of box, or raises an error that explains the fault.
            name = f"{self.name}, of {quote(thing)}"
            dims = read_corners(self.as_boxes([source], name)[0].tolist(), box)
        if not is_valid_box(box, dims):
            raise InputError(
                f"{self.name}: {quote(thing)} has the corners {tuple_of(box, 2 * dims)}. Give "
                "finite numbers, with no NaN: the min corner, and then the max corner (not a size)."
            )
        shape.radius = 0
        return dims


cdef tuple tuple_of(const double *numbers, int count):
    cdef int k
    return tuple([numbers[k] for k in range(count)])


cdef circle_or_none(thing):
    """Return the centre and the radius of an object that has a radius and no box, or else None."""
    radius = attribute_or_none(thing, "radius")
    if radius is None:
        return None
    for name in ("rect", "bb", "box"):
        if attribute_or_none(thing, name) is not None:
            return None
    # `right` is a point on a pygame Circle, and a number on a rect.
    right = attribute_or_none(thing, "right")
    if right is not None and isinstance(right, (int, float)) and is_rect(thing):
        return None
    for name in CENTRE_ATTRIBUTES:
        centre = attribute_or_none(thing, name)
        if centre is not None:
            return centre, radius
    if hasattr(thing, "x") and hasattr(thing, "y"):
        return (thing.x, thing.y, thing.z) if hasattr(thing, "z") else (thing.x, thing.y), radius
    raise InputError(
        f"a {type(thing).__name__} has a radius, but no centre. Give it a `center`, a `position`, "
        "a `pos`, or an `x` and a `y`, or give the space a function as `circle=`."
    )


cdef int read_circle(thing, circle, Shape *shape) except -1:
    cdef Py_ssize_t dims = 0
    cdef int axis
    cdef bint is_circle
    try:
        centre, radius = circle
        shape.radius = radius
        dims = len(centre)
        is_circle = dims in (2, 3) and 0 <= shape.radius <= MAX_CIRCLE_VALUE
        for axis in range(min(dims, 3)):
            shape.core[axis] = centre[axis]
            is_circle &= fabs(shape.core[axis]) <= MAX_CIRCLE_VALUE
    except (TypeError, ValueError, LookupError, OverflowError):
        is_circle = False
    if not is_circle:
        raise InputError(
            f"the centre and the radius of {quote(thing)} are {quote(circle)}. "
            f"Give 2 or 3 numbers, and a number from 0 up, all within {MAX_CIRCLE_VALUE:g} of 0."
        )
    for axis in range(dims):
        shape.core[dims + axis] = shape.core[axis]
    return dims


cdef int read_common_box(source, double *box) except -1:
    """Do what `read_corners` does, for a rect, a sprite, corners, or an object with a `box`."""
    if is_sequence(source):
        return read_corners(source, box)
    rect = source if type(source) is IntRect or type(source) is FloatRect else rect_or_none(source)
    if rect is None and attribute_or_none(source, "bb") is None:
        return read_corners(attribute_or_none(source, "box"), box)
    if read_rect(rect, box) == NO_RECT:
        return 0
    order_corners(box)
    return 2
