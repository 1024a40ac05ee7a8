# pygame's three calls that collide sprites, and the index behind an IndexedGroup.

from .pygame_kills import dies_plainly, kill_order

cdef enum:
    MOST_RULES = 4  # An IndexedGroup keeps a layer for so many rules at once.
    # Up to these sizes, to read a group again costs less than to keep a layer of it.
    FEW_ASKERS = 2
    FEW_SPRITES = 48


@cython.final
@cython.freelist(4)
cdef class Asker:
    """A rule of collision, and the sprite whose hits are being looked for."""

    cdef object collided
    cdef SpriteReader reader  # This is None if a hit may be anywhere.
    cdef double reach
    cdef object sprite
    cdef object rect
    cdef double[4] box

    cdef int become(self, sprite) except -1:
        self.sprite = sprite
        if self.reader is not None:
            self.rect = rect_of_sprite(sprite) if self.collided is None else rect_or_none(sprite)
            self.read_box()
        return 0

    cdef inline int read_box(self) except -1:
        if self.reader.rule == BY_RECT and has_own_rule(self.rect):
            make_boundless(self.box)
        else:
            self.reader.read_with(self.sprite, self.rect, self.box)
            widen(self.box, self.reach)
        return 0

    cdef inline bint may_hit(self, other) except -1:
        cdef double[6] box
        if self.reader is None:
            return True
        self.reader.read_with(other, rect_or_none(other), box)
        return overlap(self.box, box, 2)

    cdef inline bint hits(self, other) except -1:
        if self.collided is None:
            return self.rect.colliderect(rect_of_sprite(other))
        return self.collided(self.sprite, other)

    cdef list hits_among(self, list others, bint are_near, bint dokill, bint only_first):
        """Unless they `are_near` already, each is first tried by its box."""
        cdef list hits = []
        cdef bint kills_at_once = dokill and kill_order().kills_each_hit_at_once
        for other in others:
            if (are_near or self.may_hit(other)) and self.hits(other):
                hits.append(other)
                if only_first:
                    break
                if kills_at_once:
                    other.kill()
                    if self.reader is not None:  # A game's own kill() may have moved it.
                        self.read_box()
        if dokill and not kills_at_once:
            for other in hits:
                other.kill()
        return hits

    cdef list near_in(self, Layer layer, double margin):
        cdef double[4] box = self.box
        widen(box, margin)
        return layer.overlapping(box)


cdef Asker new_asker(collided, reach, SpriteIndex index):
    recognise_pygame()
    cdef Asker asker = Asker.__new__(Asker)
    asker.collided = collided
    asker.reader = reader_for(collided)
    if reach is None and asker.reader is None and index is not None:
        reach = index.reach
    if reach is not None and collided is not None:
        asker.reach = max(reach, 0)
        if asker.reader is None:
            asker.reader = RECT_READER
    return asker


cdef double checked_length(length, str name) except -1:
    if not length >= 0:
        raise InputError(f"{name} is {quote(length)}. Give a distance from 0 up.")
    return length


cdef int place_again(Layer layer, list sprites) except -1:
    """Read those whose reach was unknown. Testing them may have given them a radius."""
    if (<SpriteReader>layer.reader).rule == BY_CIRCLE:
        for sprite in sprites:
            layer.move(sprite)
    return 0


@cython.final
cdef class SpriteIndex:
    cdef readonly double margin
    cdef readonly object reach
    cdef public bint check
    cdef list layers  # There is one for each rule that has been asked about.
    cdef list unread  # These layers are to be read again, at their next question.
    cdef dict newcomers  # They are by address, in the order in which they came.
    cdef bint is_reading

    def __init__(self, margin, reach, bint check):
        self.margin = checked_length(margin, "margin")
        self.reach = None if reach is None else checked_length(reach, "reach")
        self.check = check
        self.layers = []
        self.unread = []
        self.newcomers = {}

    def __reduce__(self):
        return SpriteIndex, (self.margin, self.reach, self.check)

    cdef inline int check_idle(self) except -1:
        if self.is_reading:
            raise RuntimeError("two threads are using one IndexedGroup at once. Give each its own.")
        return 0

    def added(self, sprite):
        self.check_idle()
        if self.layers:
            self.newcomers[address_of(sprite)] = sprite

    def removed(self, sprite):
        self.check_idle()
        if self.newcomers.pop(address_of(sprite), None) is None:
            for layer in self.layers:
                (<Layer>layer).remove(sprite)

    cpdef moved(self, sprite):
        self.check_idle()
        for layer in self.layers:
            (<Layer>layer).move(sprite)

    def forget(self):
        self.check_idle()
        self.unread = (self.layers + self.unread)[:MOST_RULES]
        self.layers = []
        self.newcomers = {}

    cdef Layer layer_for(self, SpriteReader reader, group):
        self.check_idle()
        cdef Layer layer = find_layer(self.layers, reader)
        if layer is not None and not self.newcomers:
            return layer
        self.is_reading = True
        try:
            for sprite in self.newcomers.values():
                for each in self.layers:
                    (<Layer>each).add(sprite)
            self.newcomers = {}
            if layer is None:
                layer = find_layer(self.unread, reader)
                if layer is None:
                    layer = Layer(reader)
                else:
                    self.unread.remove(layer)
                layer.read(list_of(group))
                self.layers = [layer, *self.layers[: MOST_RULES - 1]]
        except BaseException:
            self.layers = []  # A sprite may be in some of them and not in others.
            self.newcomers = {}
            raise
        finally:
            self.is_reading = False
        return layer

    cdef list hits_of(self, Asker asker, group, bint dokill, bint only_first):
        cdef Layer layer = self.layer_for(asker.reader, group)
        if self.check:
            self.check_promise(layer)
        cdef list near = asker.near_in(layer, self.margin)
        if not near:
            return near
        cdef list hits = asker.hits_among(near, True, dokill, only_first)
        place_again(layer, near)
        return hits

    cdef int check_promise(self, Layer layer) except -1:
        cdef double[6] now
        cdef int axis
        sprites, boxes = layer.contents()
        for sprite, was in zip(sprites, boxes.tolist()):
            layer.reader.read(sprite, now)
            for axis in range(2):
                if max(was[axis] - now[axis], now[2 + axis] - was[2 + axis]) > self.margin:
                    raise RuntimeError(
                        f"a {type(sprite).__name__} is now at {sprite.rect}, past the margin of "
                        f"{self.margin:g} around where its IndexedGroup last read it. Call the "
                        "group's moved(sprite) or refresh(), or use a plain Group."
                    )
        return 0


cdef inline Layer find_layer(list layers, SpriteReader reader):
    cdef SpriteReader own
    for layer in layers:
        own = <SpriteReader>(<Layer>layer).reader
        if own.rule == reader.rule and own.ratio == reader.ratio:
            return layer
    return None


cdef inline SpriteIndex index_of_group(group):
    return getattr(group, "sprite_index", None)


cdef list collide(Asker asker, group, SpriteIndex index, bint dokill, bint only_first):
    if index is not None:
        index.moved(asker.sprite)
        if asker.reader is not None:
            return index.hits_of(asker, group, dokill, only_first)
    return asker.hits_among(list_of(group), False, dokill, only_first)


def spritecollide(sprite, group, dokill, collided=None, *, reach=None):
    """The sprites of `group` that `sprite` hits, as pygame's function of this name gives them.

    pygame's own `collided` callbacks are known. Any other may reach anywhere, so it is called for
    every sprite, unless `reach` promises how far apart the rects of a hit can be.
    """
    cdef SpriteIndex index = index_of_group(group)
    cdef Asker asker = new_asker(collided, reach, index)
    asker.become(sprite)
    return collide(asker, group, index, dokill, False)


def spritecollideany(sprite, group, collided=None, *, reach=None):
    """The first sprite that `spritecollide` would give, or None."""
    cdef SpriteIndex index = index_of_group(group)
    cdef Asker asker = new_asker(collided, reach, index)
    asker.become(sprite)
    cdef list hits = collide(asker, group, index, False, True)
    return hits[0] if hits else None


def groupcollide(groupa, groupb, dokilla, dokillb, collided=None, *, reach=None):
    """For each sprite of `groupa` that hits any, what `spritecollide` gives for `groupb`."""
    recognise_pygame()
    cdef dict found = {}
    cdef list askers = list_of(groupa)
    if not askers:
        return found
    cdef SpriteIndex index = index_of_group(groupb)
    cdef Asker asker = new_asker(collided, reach, index)
    cdef bint kills_at_once = dokilla and kill_order().kills_each_asker_at_once
    cdef bint needs_layer = index is None and asker.reader is not None and len(askers) > FEW_ASKERS
    cdef Layer layer = Layer(asker.reader) if needs_layer else None
    cdef bint is_current = False
    cdef list hits, near
    for sprite in askers:
        asker.become(sprite)
        if layer is None:
            hits = collide(asker, groupb, index, dokillb, False)
        else:
            if not is_current:
                layer.asked = len(askers)
                layer.read(list_of(groupb))
            near = asker.near_in(layer, 0)
            is_current = True
            if not near:
                continue
            if dokillb or kills_at_once:
                is_large = len(layer.things) > FEW_SPRITES
                is_current = is_large and can_follow_kills(groupb, sprite, near)
            hits = asker.hits_among(near, True, dokillb, False)
            place_again(layer, near)
            if not hits:
                is_current = True
            elif is_current:
                for killed in (hits if dokillb else []) + ([sprite] if kills_at_once else []):
                    layer.remove(killed)
        if hits:
            found[sprite] = hits
            if kills_at_once:
                sprite.kill()
    if dokilla and not kills_at_once:
        for sprite in found:
            sprite.kill()
    return found


cdef bint can_follow_kills(group, sprite, list others) except -1:
    """Whether to kill them only takes them out of the group. A game's own code may spawn others."""
    if pygame_sprite is None or not isinstance(group, pygame_sprite.AbstractGroup):
        return False
    return dies_plainly(sprite) and all(map(dies_plainly, others))
