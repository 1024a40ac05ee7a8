# pygame's three calls that collide sprites, and the index behind an IndexedGroup.
#
# pygame tells no one when a rect moves. So a question reads every sprite, unless the game has
# promised that they stay where they are. A promise is tested a little at each question.

from .pygame_kills import dies_plainly, kill_order

cdef enum:
    MOST_RULES = 4  # An IndexedGroup keeps a layer for so many rules at once.
    FEW_ASKERS = 2  # For so few, to read a group again costs less than to keep a layer of it.
    SPOT_CHECKS = 2  # Each question tests a promise on so many sprites.


cdef inline bint is_clear_of(double start, double size, double low, double high) noexcept:
    """Whether a float rect's span lies outside another, even as pygame rounds or truncates it."""
    cdef double room = TRUNCATION + ROUNDING * (fabs(start) + size)
    return (start - room > high) | (start + size + room < low)


@cython.final
@cython.freelist(4)
cdef class HitSearch:
    """A rule of collision, and the sprite whose hits are being looked for."""

    cdef object collided
    cdef SpriteReader reader  # This is None if a hit may be anywhere.
    cdef double reach
    cdef bint trusts_reach  # Whether only the game's promise says how far its callback reaches.
    cdef bint checks_all
    cdef object sprite
    cdef object rect
    cdef double[4] box

    cdef int become(self, sprite, group) except -1:
        self.sprite = sprite
        if self.reader is None:
            return 0
        if self.reader.rule == BY_CIRCLE and not hasattr(sprite, "radius") and size_of(group) > 0:
            self.collided(sprite, sprite)  # pygame gives it a radius in its first test.
        if self.collided is None:
            self.rect = rect_of_sprite(sprite)
        return self.read_box()

    cdef int become_rect(self, rect) except -1:
        self.rect = rect
        return self.read_box()

    cdef inline int read_box(self) except -1:
        if self.collided is not None:
            self.rect = self.reader.rect_of(self.sprite)
        if self.reader.rule == BY_RECT and has_own_rule(self.rect):
            make_boundless(self.box)
        else:
            self.reader.read_with(self.sprite, self.rect, self.box)
            widen(self.box, self.reach)
        return 0

    cdef inline bint may_hit(self, other) except -1:
        cdef double[6] box
        self.reader.read_with(other, self.reader.rect_of(other), box)
        return overlap(self.box, box, 2)

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef Py_ssize_t next_near(self, list others, Py_ssize_t start) except -1:
        """The place of the next that it may hit, or else the end. Most of the time goes here.

        No code of the game's can reach `others`, so the list does not change meanwhile.
        """
        cdef Py_ssize_t place
        cdef double[6] box
        cdef const int *ints
        cdef const float *floats
        cdef bint is_usual = self.reader.rule == BY_RECT and self.reader.ratio == 1
        cdef double left = self.box[0], top = self.box[1], right = self.box[2], bottom = self.box[3]
        for place in range(start, len(others)):
            rect = self.reader.rect_of(others[place])
            ints, floats = <int *>fields_of(rect), <float *>fields_of(rect)
            # Most rects have a positive size, and are clearly to one side. Those need no more work.
            if is_usual and type(rect) is IntRect and (ints[2] | ints[3]) >= 0:
                if (
                    (ints[0] > right)
                    | (ints[1] > bottom)
                    | (<double>ints[0] + ints[2] < left)
                    | (<double>ints[1] + ints[3] < top)
                ):
                    continue
            elif is_usual and type(rect) is FloatRect and floats[2] >= 0 and floats[3] >= 0:
                if is_clear_of(floats[0], floats[2], left, right) | is_clear_of(
                    floats[1], floats[3], top, bottom
                ):
                    continue
            self.reader.read_with(others[place], rect, box)
            if overlap(self.box, box, 2):
                return place
        return len(others)

    cdef inline bint hits(self, other) except -1:
        if self.collided is not None:
            return self.collided(self.sprite, other)
        if self.reader.attribute is None:
            return self.rect.colliderect(rect_of_sprite(other))
        return self.rect.colliderect(getattr(other, self.reader.attribute))

    cdef list hits_among(self, list others, bint are_near, bint dokill, bint only_first):
        """Unless they `are_near` already, each is first tried by its box."""
        cdef list hits = []
        cdef bint kills_at_once = dokill and kill_order().kills_each_hit_at_once
        cdef bint tries_boxes = not are_near and self.reader is not None
        if tries_boxes and self.trusts_reach:
            self.check_reach(others)
        cdef Py_ssize_t place = -1
        while True:
            place = self.next_near(others, place + 1) if tries_boxes else place + 1
            if place == len(others):
                break
            other = others[place]
            if self.hits(other):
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

    cdef list hits_in(self, Layer layer, double margin, group, bint dokill, bint only_first):
        """`layer` holds the group, with each sprite within `margin` of where it was read."""
        cdef double[4] box = self.box
        widen(box, margin)
        if self.trusts_reach:
            self.check_reach(layer.things)
        cdef list near = layer.overlapping(box)
        if not near:
            return near
        cdef list hits
        if dokill and kill_order().kills_each_hit_at_once and not all(map(dies_plainly, near)):
            # The game's own code then runs between two tests, and may move any sprite.
            hits = self.hits_among(list_of(group), False, True, False)
        else:
            hits = self.hits_among(near, True, dokill, only_first)
        if self.reader.rule == BY_CIRCLE:
            for sprite in near:  # Testing one may have given it a radius.
                layer.move(sprite)
        return hits

    cdef int check_reach(self, list others) except -1:
        """Have the callback try some of those that it is promised not to hit, in turn."""
        global reach_checks
        cdef uint64_t count = len(others)
        if count == 0:
            return 0
        # Steps of the golden ratio keep in step with no game's order of questions.
        reach_checks += <uint64_t>0x9E3779B97F4A7C15
        chosen = others.copy() if self.checks_all else [others[(reach_checks >> 32) * count >> 32]]
        for other in chosen:
            if other is not None and not self.may_hit(other) and self.hits(other):
                name = self.reader.attribute or "rect"
                raise RuntimeError(
                    f"the callback says that a {type(self.sprite).__name__} hits a "
                    f"{type(other).__name__}, but their `{name}`s, {self.rect} and "
                    f"{self.reader.rect_of(other)}, are further apart than reach={self.reach:g}. "
                    "Raise the reach, or leave it out. If the callback tests a hitbox, use "
                    'IndexedGroup(rect="hitbox", reach=0).'
                )
        return 0


cdef uint64_t reach_checks = 0


cdef Py_ssize_t size_of(group) except -1:
    """pygame's own len() lists the sprites. An iterator cannot be asked, and counts as empty."""
    if is_usual_group(group):
        return len(group.spritedict)
    return len(group) if hasattr(group, "__len__") else 0


cdef HitSearch new_search(collided, reach, SpriteIndex index):
    recognise_pygame()
    cdef HitSearch asker = HitSearch.__new__(HitSearch)
    asker.collided = collided
    asker.reader = reader_for(collided)
    if reach is None and asker.reader is None and index is not None:
        reach = index.reach
    if reach is not None and collided is not None:
        asker.reach = max(reach, 0)
        if asker.reader is None:
            asker.reader = RECT_READER if index is None else index.reader
            asker.trusts_reach = True
            asker.checks_all = index is not None and index.check
    return asker


cdef double checked_length(length, str name) except -1:
    if not length >= 0:
        raise InputError(f"{name} is {quote(length)}. Give a distance from 0 up.")
    return length


@cython.final
cdef class SpriteIndex:
    cdef readonly double margin
    cdef readonly object reach
    cdef public bint check
    cdef readonly bint is_promised  # Whether the game has said that the sprites stay put.
    cdef SpriteReader reader  # It reads the rect that the game has named.
    cdef list members  # These are the group's sprites, or None if they have to be listed again.
    cdef list layers  # There is one for each rule that has been asked about.
    cdef list unread  # These layers are to be read again, at their next question.
    cdef dict newcomers  # They are by address, in the order in which they came.
    cdef bint is_reading
    cdef size_t checked  # This counts the sprites on which the promise has been tested.

    def __init__(self, margin, reach, bint check, bint static=False, rect="rect"):
        if not isinstance(rect, str):
            raise InputError(f'rect is {quote(rect)}. Give the name of an attribute, as "hitbox".')
        self.margin = checked_length(margin, "margin")
        self.reach = None if reach is None else checked_length(reach, "reach")
        self.check = check
        self.is_promised = static or self.margin > 0
        self.reader = RECT_READER
        if rect != "rect":
            self.reader = new_reader(BY_RECT, 1)
            self.reader.attribute = sys.intern(rect)
        self.layers = []
        self.unread = []
        self.newcomers = {}

    def __reduce__(self):
        rect = self.reader.attribute or "rect"
        return SpriteIndex, (self.margin, self.reach, self.check, self.is_promised, rect)

    cdef inline int check_idle(self) except -1:
        if self.is_reading:
            raise RuntimeError("two threads are using one IndexedGroup at once. Give each its own.")
        return 0

    def added(self, sprite):
        self.check_idle()
        self.members = None
        if self.layers:
            self.newcomers[address_of(sprite)] = sprite

    def removed(self, sprite):
        self.check_idle()
        self.members = None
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

    def query(self, rect, group):
        recognise_pygame()
        cdef HitSearch asker = HitSearch.__new__(HitSearch)
        asker.reader = self.reader
        asker.become_rect(rect)
        return collide(asker, group, index_of_group(group), False, False)

    cdef inline list members_of(self, group):
        if self.members is None:
            self.members = list_of(group)
        return self.members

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

    cdef int check_promise(self, Layer layer) except -1:
        """Read the next few sprites again, or with `check` all of them."""
        cdef double[6] now
        cdef const double *was
        cdef Py_ssize_t row, turn
        cdef Py_ssize_t count = len(layer.things)
        cdef SpriteReader reader = <SpriteReader>layer.reader
        for turn in range(count if self.check else min(count, SPOT_CHECKS)):
            self.checked += 1
            row = self.checked % count
            sprite = layer.things[row]
            if sprite is None:
                continue
            reader.read(sprite, now)
            if len(layer.things) != count:
                return 0  # Reading it ran code of the game's, which has changed the group.
            was = layer.box_at(row)
            if max(was[0] - now[0], was[1] - now[1], now[2] - was[2], now[3] - was[3]) > self.margin:
                self.forget()
                raise RuntimeError(
                    f"a {type(sprite).__name__} is now at {reader.rect_of(sprite)}. It has moved "
                    f"or grown past the margin of {self.margin:g} around where its IndexedGroup "
                    "last read it. Leave out static= and margin=, or call the group's "
                    "moved(sprite) or refresh() after such a change."
                )
        return 0


cdef inline Layer find_layer(list layers, SpriteReader reader):
    cdef SpriteReader own
    for layer in layers:
        own = <SpriteReader>(<Layer>layer).reader
        if own.rule == reader.rule and own.ratio == reader.ratio:
            if own.attribute is reader.attribute:
                return layer
    return None


cdef inline SpriteIndex index_of_group(group):
    return attribute_or_none(group, "sprite_index")


cdef list collide(HitSearch asker, group, SpriteIndex index, bint dokill, bint only_first):
    if index is None:
        return asker.hits_among(list_of(group), False, dokill, only_first)
    if index.is_promised:
        index.moved(asker.sprite)
    if not index.is_promised or asker.reader is None:
        return asker.hits_among(index.members_of(group), False, dokill, only_first)
    cdef Layer layer = index.layer_for(asker.reader, group)
    index.check_promise(layer)
    return asker.hits_in(layer, index.margin, group, dokill, only_first)


def spritecollide(sprite, group, dokill, collided=None, *, reach=None):
    """The sprites of `group` that `sprite` hits, as pygame's function of this name gives them.

    pygame's own `collided` callbacks are known. Any other may reach anywhere, so it is called for
    every sprite, unless `reach` promises how far apart the rects of a hit can be.
    """
    cdef SpriteIndex index = index_of_group(group)
    cdef HitSearch asker = new_search(collided, reach, index)
    asker.become(sprite, group)
    return collide(asker, group, index, dokill, False)


def spritecollideany(sprite, group, collided=None, *, reach=None):
    """The first sprite that `spritecollide` would give, or None."""
    cdef SpriteIndex index = index_of_group(group)
    cdef HitSearch asker = new_search(collided, reach, index)
    asker.become(sprite, group)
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
    cdef HitSearch asker = new_search(collided, reach, index)
    cdef bint kills_at_once = dokilla and kill_order().kills_each_asker_at_once
    cdef Layer layer = None
    if len(askers) > FEW_ASKERS and asker.reader is not None:
        if index is None or not index.is_promised:
            layer = Layer(asker.reader)
            layer.asked = len(askers)
            layer.read(list_of(groupb))
    cdef list hits
    for sprite in askers:
        asker.become(sprite, groupb)
        if layer is None:
            hits = collide(asker, groupb, index, dokillb, False)
        else:
            hits = asker.hits_in(layer, 0, groupb, False, False)
        if not hits:
            continue
        if layer is not None and (dokillb or kills_at_once):
            hits = kill_and_follow(asker, hits, layer, groupb, dokillb, kills_at_once)
        elif kills_at_once:
            sprite.kill()
        found[sprite] = hits
    if dokilla and not kills_at_once:
        for sprite in found:
            sprite.kill()
    return found


cdef list kill_and_follow(
    HitSearch asker, list hits, Layer layer, group, bint kills_hits, bint kills_asker
):
    """Kill as pygame does, and bring the layer of the group up to date. Returns the hits."""
    cdef list killed = (hits if kills_hits else []) + ([asker.sprite] if kills_asker else [])
    cdef bint is_group = pygame_sprite is not None and isinstance(group, pygame_sprite.AbstractGroup)
    cdef bint is_plain = is_group and all(map(dies_plainly, killed))
    cdef Py_ssize_t count = size_of(group) if is_plain else 0
    if kills_hits and not is_plain and kill_order().kills_each_hit_at_once:
        # The game's own code then runs between two tests, and may move any sprite.
        hits = asker.hits_among(list_of(group), False, True, False)
    elif kills_hits:
        for sprite in hits:
            sprite.kill()
    if kills_asker:
        asker.sprite.kill()
    if is_plain:
        for sprite in killed:
            if not group.has_internal(sprite):
                count -= layer.remove(sprite)
    if not is_plain or size_of(group) != count:
        layer.read_changes(list_of(group))
    return hits
