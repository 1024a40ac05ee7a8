# Replacements for pygame's three sprite collision functions, and the index behind an IndexedGroup.
#
# pygame gives no notice when a rect moves. So a query reads every sprite, unless the game has
# promised that they stay where they are. Each query spot-checks such a promise.

from libc.limits cimport INT_MAX

from .pygame_kills import kill_moves_nothing, kill_order

cdef enum:
    MAX_CACHED_LAYERS = 4  # An IndexedGroup caches a layer for at most this many collision rules.
    # For up to this many queries, reading a group each time is cheaper than building a layer.
    MAX_UNINDEXED_QUERIES = 2
    SPOT_CHECKS = 2  # Each query tests a promise on this many sprites.


cdef inline bint is_span_outside(double start, double size, double low, double high) noexcept:
    """Whether a float rect's span lies outside another, even as pygame rounds or truncates it."""
    cdef double margin = TRUNCATION_ERROR + ROUNDING_ERROR * (fabs(start) + size)
    return (start - margin > high) | (start + size + margin < low)


cdef inline bint is_ordinary_rect(rect) noexcept:
    """Whether this is a rect of integers with a positive size, in which no sum overflows."""
    cdef const int *ints = <int *>fields_of(rect)
    return (
        type(rect) is IntRect
        and (ints[2] > 0) & (<int64_t>ints[0] + ints[2] <= INT_MAX)
        and (ints[3] > 0) & (<int64_t>ints[1] + ints[3] <= INT_MAX)
    )


cdef inline bint rects_collide(rect, other) except -1:
    if not (is_ordinary_rect(rect) and is_ordinary_rect(other)):
        return rect.colliderect(other)
    cdef const int *a = <int *>fields_of(rect)
    cdef const int *b = <int *>fields_of(other)
    return (a[0] < b[0] + b[2]) & (b[0] < a[0] + a[2]) & (a[1] < b[1] + b[3]) & (b[1] < a[1] + a[3])


@cython.final
@cython.freelist(4)
cdef class HitSearch:
    """A collision rule, and the sprite whose hits are being searched for."""

    cdef object collided
    cdef SpriteReader reader  # This is None if a hit may be anywhere.
    cdef double reach
    cdef bint trusts_reach  # Whether only the game's promise says how far its callback reaches.
    cdef bint checks_all
    cdef object sprite
    cdef object rect
    cdef double[4] box

    cdef int set_sprite(self, sprite, group) except -1:
        self.sprite = sprite
        if self.reader is None:
            return 0
        if self.reader.rule == BY_CIRCLE and not hasattr(sprite, "radius") and size_of(group) > 0:
            self.collided(sprite, sprite)  # pygame gives a sprite a radius in its first test.
        if self.collided is None:
            self.rect = rect_of_sprite(sprite)
        return self.read_box()

    cdef int set_rect(self, rect) except -1:
        self.rect = rect
        return self.read_box()

    cdef inline int read_box(self) except -1:
        if self.collided is not None:
            self.rect = self.reader.rect_of(self.sprite)
        if self.reader.rule == BY_RECT and overrides_colliderect(self.rect):
            make_unbounded(self.box)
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
    cdef Py_ssize_t next_candidate(self, list others, Py_ssize_t start) except -1:
        """Return the position of the next sprite that may be hit, or else the list's length.

        This is the hot loop. The game's code cannot reach `others`, so the list does not change
        meanwhile.
        """
        cdef Py_ssize_t position
        cdef double[6] box
        cdef const int *ints
        cdef const float *floats
        cdef bint is_plain_rect = self.reader.rule == BY_RECT and self.reader.ratio == 1
        cdef double left = self.box[0], top = self.box[1], right = self.box[2], bottom = self.box[3]
        for position in range(start, len(others)):
            rect = self.reader.rect_of(others[position])
            ints, floats = <int *>fields_of(rect), <float *>fields_of(rect)
            # Most rects have a positive size, and are clearly to one side. Those need no more work.
            if is_plain_rect and type(rect) is IntRect and (ints[2] | ints[3]) >= 0:
                if (
                    (ints[0] > right)
                    | (ints[1] > bottom)
                    | (<double>ints[0] + ints[2] < left)
                    | (<double>ints[1] + ints[3] < top)
                ):
                    continue
            elif is_plain_rect and type(rect) is FloatRect and floats[2] >= 0 and floats[3] >= 0:
                if is_span_outside(floats[0], floats[2], left, right) | is_span_outside(
                    floats[1], floats[3], top, bottom
                ):
                    continue
            self.reader.read_with(others[position], rect, box)
            if overlap(self.box, box, 2):
                return position
        return len(others)

    cdef inline bint hits(self, other) except -1:
        if self.collided is not None:
            return self.collided(self.sprite, other)
        if self.reader.attribute is None:
            return rects_collide(self.rect, rect_of_sprite(other))
        return rects_collide(self.rect, getattr(other, self.reader.attribute))

    cdef list hits_among(self, list others, bint are_candidates, bint dokill, bint only_first):
        """Return the hits among `others`. Unless they `are_candidates`, cull by box first."""
        cdef list hits = []
        cdef bint kills_at_once = dokill and kill_order().kills_each_hit_at_once
        cdef bint culls_by_box = not are_candidates and self.reader is not None
        if culls_by_box and self.trusts_reach:
            self.check_reach(others)
        cdef Py_ssize_t position = -1
        while True:
            position = self.next_candidate(others, position + 1) if culls_by_box else position + 1
            if position == len(others):
                break
            other = others[position]
            if self.hits(other):
                hits.append(other)
                if only_first:
                    break
                if kills_at_once:
                    other.kill()
                    if self.reader is not None:  # A game's own kill() may have moved our sprite.
                        self.read_box()
        if dokill and not kills_at_once:
            for other in hits:
                other.kill()
        return hits

    cdef list hits_in(self, Layer layer, double margin, group, bint dokill, bint only_first):
        """Return the hits in a group, using a layer whose boxes are off by at most `margin`."""
        cdef double[4] box = self.box
        widen(box, margin)
        if self.trusts_reach:
            self.check_reach(layer.things)
        cdef list candidates = layer.overlapping(box)
        if not candidates:
            return candidates
        cdef list hits
        if (
            dokill
            and kill_order().kills_each_hit_at_once
            and not all(map(kill_moves_nothing, candidates))
        ):
            # The game's own code then runs between two tests, and may move any sprite.
            hits = self.hits_among(list_of(group), False, True, False)
        else:
            hits = self.hits_among(candidates, True, dokill, only_first)
        if self.reader.rule == BY_CIRCLE:
            for sprite in candidates:  # Testing a sprite may have given it a radius.
                layer.move(sprite)
        return hits

    cdef int check_reach(self, list others) except -1:
        """Check that the callback rejects sprites beyond the promised reach: one, or all."""
        global reach_sampler
        cdef uint64_t count = len(others)
        if count == 0:
            return 0
        # Golden-ratio steps keep the sample from falling in step with a game's order of queries.
        reach_sampler += <uint64_t>0x9E3779B97F4A7C15
        sample = others.copy() if self.checks_all else [others[(reach_sampler >> 32) * count >> 32]]
        for other in sample:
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


cdef uint64_t reach_sampler = 0


cdef Py_ssize_t size_of(group) except -1:
    """Count a group, avoiding pygame's len(), which lists the sprites. An iterator gives 0."""
    if is_standard_group(group):
        return len(group.spritedict)
    return len(group) if hasattr(group, "__len__") else 0


cdef HitSearch new_search(collided, reach, SpriteIndex index):
    recognise_pygame()
    cdef HitSearch search = HitSearch.__new__(HitSearch)
    search.collided = collided
    search.reader = reader_for(collided)
    if reach is None and search.reader is None and index is not None:
        reach = index.reach
    if reach is not None and collided is not None:
        search.reach = max(reach, 0)
        if search.reader is None:
            search.reader = RECT_READER if index is None else index.reader
            search.trusts_reach = True
            search.checks_all = index is not None and index.check
    return search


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
    cdef SpriteReader reader  # This reads the rect attribute that the game has named.
    cdef list members  # These are the group's sprites, or None if they have to be listed again.
    cdef list layers  # This has a layer for each collision rule that has been queried.
    cdef list stale_layers  # Each of these layers is read again at its next query.
    # These sprites are not in the layers yet. They are keyed by address, in the order of joining.
    cdef dict pending
    cdef bint is_reading
    cdef size_t checked_count  # This counts the sprites on which the promise has been tested.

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
        self.stale_layers = []
        self.pending = {}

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
            self.pending[address_of(sprite)] = sprite

    def removed(self, sprite):
        self.check_idle()
        self.members = None
        if self.pending.pop(address_of(sprite), None) is None:
            for layer in self.layers:
                (<Layer>layer).remove(sprite)

    cpdef moved(self, sprite):
        self.check_idle()
        for layer in self.layers:
            (<Layer>layer).move(sprite)

    def invalidate(self):
        self.check_idle()
        self.stale_layers = (self.layers + self.stale_layers)[:MAX_CACHED_LAYERS]
        self.layers = []
        self.pending = {}

    def query(self, rect, group):
        recognise_pygame()
        cdef HitSearch search = HitSearch.__new__(HitSearch)
        search.reader = self.reader
        search.set_rect(rect)
        return collide(search, group, index_of_group(group), False, False)

    cdef inline list members_of(self, group):
        if self.members is None:
            self.members = list_of(group)
        return self.members

    cdef Layer layer_for(self, SpriteReader reader, group):
        self.check_idle()
        cdef Layer layer = find_layer(self.layers, reader)
        if layer is not None and not self.pending:
            return layer
        self.is_reading = True
        try:
            for sprite in self.pending.values():
                for other in self.layers:
                    (<Layer>other).add(sprite)
            self.pending = {}
            if layer is None:
                layer = find_layer(self.stale_layers, reader)
                if layer is None:
                    layer = Layer(reader)
                else:
                    self.stale_layers.remove(layer)
                layer.refresh(list_of(group))
                self.layers = [layer, *self.layers[: MAX_CACHED_LAYERS - 1]]
        except BaseException:
            self.layers = []  # A sprite may now be in some layers and not in others.
            self.pending = {}
            raise
        finally:
            self.is_reading = False
        return layer

    cdef int check_promise(self, Layer layer) except -1:
        """Raise if a sprite has left its margin. Test the next few, or with `check` all."""
        cdef double[6] now
        cdef const double *old
        cdef double drift
        cdef Py_ssize_t row, attempt
        cdef Py_ssize_t count = len(layer.things)
        cdef SpriteReader reader = <SpriteReader>layer.reader
        for attempt in range(count if self.check else min(count, SPOT_CHECKS)):
            self.checked_count += 1
            row = self.checked_count % count
            sprite = layer.things[row]
            if sprite is None:
                continue
            reader.read(sprite, now)
            if len(layer.things) != count:
                return 0  # Reading the sprite ran the game's code, which changed the group.
            old = layer.box_at(row)
            drift = max(old[0] - now[0], old[1] - now[1], now[2] - old[2], now[3] - old[3])
            if drift > self.margin:
                self.invalidate()
                raise RuntimeError(
                    f"a {type(sprite).__name__} is now at {reader.rect_of(sprite)}. It has moved "
                    f"or grown past the margin of {self.margin:g} around where its IndexedGroup "
                    "last read it. Leave out static= and margin=, or call the group's "
                    "moved(sprite) or refresh() after such a change."
                )
        return 0


cdef inline Layer find_layer(list layers, SpriteReader reader):
    cdef SpriteReader other
    for layer in layers:
        other = <SpriteReader>(<Layer>layer).reader
        if other.rule == reader.rule and other.ratio == reader.ratio:
            if other.attribute is reader.attribute:
                return layer
    return None


cdef inline SpriteIndex index_of_group(group):
    return attribute_or_none(group, "sprite_index")


cdef list collide(HitSearch search, group, SpriteIndex index, bint dokill, bint only_first):
    if index is None:
        return search.hits_among(list_of(group), False, dokill, only_first)
    if index.is_promised:
        index.moved(search.sprite)
    if not index.is_promised or search.reader is None:
        return search.hits_among(index.members_of(group), False, dokill, only_first)
    cdef Layer layer = index.layer_for(search.reader, group)
    index.check_promise(layer)
    return search.hits_in(layer, index.margin, group, dokill, only_first)


def spritecollide(sprite, group, dokill, collided=None, *, reach=None):
    """The sprites of `group` that `sprite` hits, as pygame's function of this name gives them.

    The reach of pygame's own `collided` callbacks is known. Any other callback is called for every
    sprite, unless `reach` promises how far apart the rects of a hit can be.
    """
    cdef SpriteIndex index = index_of_group(group)
    cdef HitSearch search = new_search(collided, reach, index)
    search.set_sprite(sprite, group)
    return collide(search, group, index, dokill, False)


def spritecollideany(sprite, group, collided=None, *, reach=None):
    """The first sprite that `spritecollide` would give, or None."""
    cdef SpriteIndex index = index_of_group(group)
    cdef HitSearch search = new_search(collided, reach, index)
    search.set_sprite(sprite, group)
    cdef list hits = collide(search, group, index, False, True)
    return hits[0] if hits else None


def groupcollide(groupa, groupb, dokilla, dokillb, collided=None, *, reach=None):
    """For each sprite of `groupa` that hits any, what `spritecollide` gives for `groupb`."""
    recognise_pygame()
    cdef dict found = {}
    cdef list sprites_a = list_of(groupa)
    if not sprites_a:
        return found
    cdef SpriteIndex index = index_of_group(groupb)
    cdef HitSearch search = new_search(collided, reach, index)
    cdef bint kills_at_once = dokilla and kill_order().kills_each_asker_at_once
    cdef Layer layer = None
    if len(sprites_a) > MAX_UNINDEXED_QUERIES and search.reader is not None:
        if index is None or not index.is_promised:
            layer = Layer(search.reader)
            layer.query_count = len(sprites_a)
            layer.read(list_of(groupb))
    cdef list hits
    for sprite in sprites_a:
        search.set_sprite(sprite, groupb)
        if layer is None:
            hits = collide(search, groupb, index, dokillb, False)
        else:
            hits = search.hits_in(layer, 0, groupb, False, False)
        if not hits:
            continue
        if layer is not None and (dokillb or kills_at_once):
            hits = kill_and_update(search, hits, layer, groupb, dokillb, kills_at_once)
        elif kills_at_once:
            sprite.kill()
        found[sprite] = hits
    if dokilla and not kills_at_once:
        for sprite in found:
            sprite.kill()
    return found


cdef list kill_and_update(
    HitSearch search, list hits, Layer layer, group, bint kills_hits, bint kills_sprite
):
    """Kill sprites as pygame does, bring the group's layer up to date, and return the hits."""
    cdef list killed = (hits if kills_hits else []) + ([search.sprite] if kills_sprite else [])
    cdef bint is_group = (
        pygame_sprite is not None and isinstance(group, pygame_sprite.AbstractGroup)
    )
    cdef bint is_plain = is_group and all(map(kill_moves_nothing, killed))
    cdef Py_ssize_t count = size_of(group) if is_plain else 0
    if kills_hits and not is_plain and kill_order().kills_each_hit_at_once:
        # The game's own code then runs between two tests, and may move any sprite.
        hits = search.hits_among(list_of(group), False, True, False)
    elif kills_hits:
        for sprite in hits:
            sprite.kill()
    if kills_sprite:
        search.sprite.kill()
    if is_plain:
        for sprite in killed:
            if not group.has_internal(sprite):
                count -= layer.remove(sprite)
    if not is_plain or size_of(group) != count:
        layer.read_changes(list_of(group))
    return hits
