# The bounds of a sprite under each of pygame's collision rules. It hits nothing outside them.
#
# These boxes only cull candidates. The callback decides a hit, and without one the rect's own
# `colliderect` decides all but the plainest cases. So all of pygame's rules still hold. If a
# sprite's extent is unknown, its box is the whole plane, and it is tested against every other.

cdef double UNBOUNDED = 1e300
cdef double TRUNCATION_ERROR = 2  # pygame is off by less than this when it truncates a rect.
cdef double ROUNDING_ERROR = 1e-6  # pygame's floats lose less than this share of a coordinate.
cdef object MISSING = object()

cdef enum Rule:
    BY_RECT, BY_MASK, BY_CIRCLE


cdef inline void make_unbounded(double *box) noexcept:
    box[0] = box[1] = -UNBOUNDED
    box[2] = box[3] = UNBOUNDED


cdef inline bint is_unbounded(const double *box) noexcept:
    return box[0] <= -UNBOUNDED


cdef inline void widen(double *box, double margin) noexcept:
    box[0] -= margin
    box[1] -= margin
    box[2] += margin
    box[3] += margin
    if not (
        -UNBOUNDED < box[0] <= box[2] < UNBOUNDED and -UNBOUNDED < box[1] <= box[3] < UNBOUNDED
    ):
        make_unbounded(box)


cdef inline void scale_about_centre(double *box, double half_width, double half_height) noexcept:
    cdef double x = (box[0] + box[2]) / 2
    cdef double y = (box[1] + box[3]) / 2
    box[0], box[2] = x - half_width, x + half_width
    box[1], box[3] = y - half_height, y + half_height


@cython.final
cdef class SpriteReader(BoxReader):
    cdef Rule rule
    cdef double ratio  # This is never below 1, so that all smaller ratios can share an index.
    cdef object attribute  # This names the rect that is read, or is None for `rect` itself.

    cdef inline rect_of(self, sprite):
        if self.attribute is None:
            return rect_or_none(sprite)
        return attribute_or_none(sprite, self.attribute)

    cdef int read(self, sprite, double *box) except -1:
        return self.read_with(sprite, self.rect_of(sprite), box)

    cdef inline int read_with(self, sprite, rect, double *box) except -1:
        cdef RectKind kind = read_rect(rect, box)
        if kind == NO_RECT:
            make_unbounded(box)
            return 2
        if self.rule == BY_RECT:
            order_corners(box)
            if kind == INT_RECT and self.ratio == 1:
                return 2
            half = self.ratio / 2
            scale_about_centre(box, half * (box[2] - box[0]), half * (box[3] - box[1]))
        elif self.rule == BY_MASK:
            # A mask lies at the rect's corner, and may be larger than the rect.
            mask_or_image = getattr(sprite, "mask", MISSING)
            if mask_or_image is MISSING:
                mask_or_image = getattr(sprite, "image", None)
            if mask_or_image is None:
                make_unbounded(box)
                return 2
            width, height = mask_or_image.get_size()
            box[2], box[3] = box[0] + <double>width, box[1] + <double>height
        else:
            radius = getattr(sprite, "radius", MISSING)
            if radius is MISSING:  # pygame gives a sprite its radius when it first tests it.
                make_unbounded(box)
                return 2
            scale_about_centre(box, self.ratio * fabs(radius), self.ratio * fabs(radius))
        magnitude = fabs(box[0]) + fabs(box[1]) + fabs(box[2]) + fabs(box[3])
        widen(box, TRUNCATION_ERROR + ROUNDING_ERROR * magnitude)
        return 2


cdef SpriteReader new_reader(Rule rule, double ratio):
    cdef SpriteReader reader = SpriteReader.__new__(SpriteReader)
    reader.rule = rule
    reader.ratio = max(fabs(ratio), 1)
    return reader


cdef SpriteReader RECT_READER = new_reader(BY_RECT, 1)
cdef SpriteReader MASK_READER = new_reader(BY_MASK, 1)
cdef SpriteReader CIRCLE_READER = new_reader(BY_CIRCLE, 1)


cdef SpriteReader reader_for(collided):
    """Return the reader that suits a `collided` callback, or None if it is not pygame's."""
    if collided is None:
        return RECT_READER
    if pygame_sprite is None:
        return None
    if collided is pygame_sprite.collide_mask:
        return MASK_READER
    if collided is pygame_sprite.collide_circle:
        return CIRCLE_READER
    if collided is pygame_sprite.collide_rect:
        return RECT_READER
    if type(collided) is pygame_sprite.collide_rect_ratio:
        return new_reader(BY_RECT, collided.ratio)
    if type(collided) is pygame_sprite.collide_circle_ratio:
        return new_reader(BY_CIRCLE, collided.ratio)
    return None


cdef inline bint overrides_colliderect(rect) noexcept:
    """Whether a rect is of a subclass that overrides `colliderect`."""
    if type(rect) is IntRect or type(rect) is FloatRect or IntRect is None:
        return False
    cdef PyObject *method = _PyType_Lookup(Py_TYPE(rect), "colliderect")
    if method == _PyType_Lookup(<PyTypeObject *>IntRect, "colliderect"):
        return False
    return FloatRect is None or method != _PyType_Lookup(<PyTypeObject *>FloatRect, "colliderect")
