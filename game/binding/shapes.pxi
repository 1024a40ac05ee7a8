# The exact tests of circles and boxes, in a world that may wrap.
#
# A shape is all that lies within a radius of a box, which is its core. A box has a radius of 0, and
# a circle's core is a point. So one rule serves every mixture: two shapes touch if their cores are
# at most the sum of their radii apart. libcbench is given only the bounds of each shape, and these
# tests have the last word on what it finds.

from libc.math cimport INFINITY, fabs, frexp, ldexp, remainder, rint, sqrt

# These three are shares of the size of the coordinates.
cdef double SLACK = 2.0**-46  # Bounds are this much too large, so that rounding loses no touch.
cdef double GRAZE = 2.0**-42  # A cast that goes no deeper than this into a curve only touches it.
cdef double SINGLE_PRECISION = 2.0**-22  # A game that keeps its places in floats is off by this.

cdef enum:
    SHAPE_WIDTH = 7  # An array of shapes has so many doubles in a row, in 2D as in 3D.


cdef struct Shape:
    double core[6]
    double radius


cdef struct World:
    int dims
    double periods[3]  # This is the length of each axis that wraps, and 0 for the others.


cdef inline void write_bounds(const Shape *shape, int dims, double *box) noexcept:
    cdef int axis
    cdef double reach
    for axis in range(dims):
        reach = 0
        if shape.radius > 0:
            reach = shape.radius + SLACK * (shape.radius + fabs(shape.core[axis]))
        box[axis] = shape.core[axis] - reach
        box[dims + axis] = shape.core[dims + axis] + reach


cdef inline double middle(const double *box, int axis, int dims) noexcept:
    return 0.5 * box[axis] + 0.5 * box[dims + axis]


cdef double squared_gap(const Shape *a, const Shape *b, const World *world) noexcept:
    """The square of the distance between two cores, the shortest way round."""
    cdef int dims = world.dims
    cdef int axis
    cdef double gap, period, offset, shift
    cdef double total = 0
    for axis in range(dims):
        period = world.periods[axis]
        shift = 0
        if period > 0:
            offset = middle(a.core, axis, dims) - middle(b.core, axis, dims)
            shift = rint(offset / period) * period
        gap = max(
            (a.core[axis] - b.core[dims + axis]) - shift,
            (b.core[axis] - a.core[dims + axis]) + shift,
        )
        if gap > 0:
            total += gap * gap
    return total


cdef inline bint touch(const Shape *a, const Shape *b, const World *world) noexcept:
    cdef double reach = a.radius + b.radius
    return squared_gap(a, b, world) <= reach * reach


# Shapes that move.


cdef struct Approach:
    # Two shapes while time runs from 0 to 1. For each side of the second core, in the order of a
    # box's corners, this has how far the first core lies outside that side.
    int dims
    double gaps[6]
    double changes[6]
    double reach  # This is the sum of the radii.
    double growth


cdef Approach approach_of(
    const Shape *a, const Shape *a_change, const Shape *b, const Shape *b_change, int dims
) noexcept:
    cdef Approach approach
    cdef int low, high
    approach.dims = dims
    for low in range(dims):
        high = dims + low
        approach.gaps[low] = b.core[low] - a.core[high]
        approach.changes[low] = b_change.core[low] - a_change.core[high]
        approach.gaps[high] = a.core[low] - b.core[high]
        approach.changes[high] = a_change.core[low] - b_change.core[high]
    approach.reach = a.radius + b.radius
    approach.growth = a_change.radius + b_change.radius
    return approach


cdef inline double gap_at(const Approach *approach, int side, double time) noexcept:
    return approach.gaps[side] + time * approach.changes[side]


cdef double write_offset(const Approach *approach, double time, double *offset) noexcept:
    """Write the shortest vector from the second core to the first, and return its square."""
    cdef int axis
    cdef double total = 0
    for axis in range(approach.dims):
        offset[axis] = max(gap_at(approach, approach.dims + axis, time), 0)
        offset[axis] -= max(gap_at(approach, axis, time), 0)
        total += offset[axis] * offset[axis]
    return total


cdef double first_touch(const Approach *approach) noexcept:
    """The time, or infinity if they never touch.

    While no gap changes its sign, the offset between the cores moves in a straight line. So this
    goes through those spans of time in order.
    """
    cdef double[3] offset
    cdef double start = 0
    cdef double stop, crossing, time, reach
    cdef int side
    while True:
        reach = approach.reach + start * approach.growth
        if write_offset(approach, start, offset) <= reach * reach:
            return start
        if start == 1:
            return INFINITY
        stop = 1
        for side in range(2 * approach.dims):
            if approach.changes[side] != 0:
                crossing = -approach.gaps[side] / approach.changes[side]
                if start < crossing < stop:
                    stop = crossing
        time = start + wait_for_touch(approach, start, stop)
        if time <= stop:
            return time
        start = stop


cdef double wait_for_touch(const Approach *approach, double start, double stop) noexcept:
    """How long after `start` two shapes that are apart would touch, if this span never ended.

    That is the least positive root of |p + t v| = r + t g. The usual discriminant subtracts two
    large numbers when a small circle is far away, so it is written as |r v - g p|^2 - |p x v|^2.
    """
    cdef double[3] p = [0, 0, 0]
    cdef double[3] v = [0, 0, 0]
    cdef double r = approach.reach + start * approach.growth
    cdef double g = approach.growth
    cdef double fastest = fabs(g)
    cdef int side, axis, other, exponent
    for side in range(2 * approach.dims):
        if gap_at(approach, side, 0.5 * start + 0.5 * stop) > 0:
            axis = side % approach.dims
            p[axis], v[axis] = gap_at(approach, side, start), approach.changes[side]
            fastest = max(fastest, fabs(v[axis]))
    # Speeds are scaled by a power of two, so that the squares of a very long ray do not overflow.
    frexp(fastest, &exponent)
    g = ldexp(g, -exponent)
    for axis in range(3):
        v[axis] = ldexp(v[axis], -exponent)
    cdef double excess = 0
    cdef double closing = r * g
    cdef double discriminant = 0
    cdef double along, across
    for axis in range(3):
        other = (axis + 1) % 3
        along = r * v[axis] - g * p[axis]
        across = p[axis] * v[other] - p[other] * v[axis]
        excess += p[axis] * p[axis]
        closing -= p[axis] * v[axis]
        discriminant += along * along - across * across
    if discriminant < 0 or closing + sqrt(discriminant) <= 0:
        return INFINITY
    return ldexp(max(excess - r * r, 0) / (closing + sqrt(discriminant)), -exponent)


# Of all the copies of a shape, only the nearest can be the first to be touched. The next three
# functions go through the copies that are nearest to a moving shape, in the order of time.


cdef struct Copies:
    Shape present
    const Shape *original
    const World *world
    double offsets[3]  # These run from the first copy's middle to the moving shape's, at time 0.
    double speeds[3]
    double first_laps[3]
    double laps[3]  # These are counted from the first copy.


cdef Copies copies_near(
    const Shape *a, const Shape *a_change, const Shape *b, const Shape *b_change, const World *world
) noexcept:
    cdef Copies copies
    cdef int dims = world.dims
    cdef int axis
    cdef double offset
    copies.present, copies.original, copies.world = b[0], b, world
    for axis in range(dims):
        copies.speeds[axis] = copies.laps[axis] = 0
        if world.periods[axis] > 0:
            offset = middle(a.core, axis, dims) - middle(b.core, axis, dims)
            copies.offsets[axis] = remainder(offset, world.periods[axis])
            copies.first_laps[axis] = rint((offset - copies.offsets[axis]) / world.periods[axis])
            copies.speeds[axis] = middle(a_change.core, axis, dims)
            copies.speeds[axis] -= middle(b_change.core, axis, dims)
            place_copy(&copies, axis)
    return copies


cdef void place_copy(Copies *copies, int axis) noexcept:
    cdef double shift = (copies.first_laps[axis] + copies.laps[axis]) * copies.world.periods[axis]
    cdef int high = copies.world.dims + axis
    copies.present.core[axis] = copies.original.core[axis] + shift
    copies.present.core[high] = copies.original.core[high] + shift


cdef bint next_copy(Copies *copies, double deadline) noexcept:
    """Go on to the next, if it becomes the nearest before the deadline."""
    cdef int axis
    cdef int soonest = -1
    cdef double time, halfway, distance
    for axis in range(copies.world.dims):
        if copies.speeds[axis] != 0:
            halfway = copies.laps[axis] + (0.5 if copies.speeds[axis] > 0 else -0.5)
            distance = halfway * copies.world.periods[axis] - copies.offsets[axis]
            time = distance / copies.speeds[axis]
            if time < deadline:
                soonest, deadline = axis, time
    if soonest < 0:
        return False
    copies.laps[soonest] += 1 if copies.speeds[soonest] > 0 else -1
    place_copy(copies, soonest)
    return True


cdef double swept_touch(
    const Shape *a, const Shape *a_end, const Shape *b, const Shape *b_end, const World *world
) noexcept:
    cdef Shape a_change = change_between(a, a_end, world.dims)
    cdef Shape b_change = change_between(b, b_end, world.dims)
    cdef Copies copies = copies_near(a, &a_change, b, &b_change, world)
    cdef Approach approach
    cdef double time = 1 if touch(a_end, b_end, world) else INFINITY
    while True:
        approach = approach_of(a, &a_change, &copies.present, &b_change, world.dims)
        time = min(time, first_touch(&approach))
        if not next_copy(&copies, min(time, 1)):
            return time


cdef inline Shape change_between(const Shape *start, const Shape *end, int dims) noexcept:
    cdef Shape change
    cdef int side
    for side in range(2 * dims):
        change.core[side] = end.core[side] - start.core[side]
    change.radius = end.radius - start.radius
    return change


# Casts. A ray hits what it touches. A shape must go into another, or it could never slide along it.


cdef struct Strike:
    double time  # This is infinity for a miss.
    int sides  # This is as in cb_hit. A curve counts as one for each axis of its normal.
    double normal[3]
    double way_out[3]  # If it began inside: the shortest move that frees it, or zeros if unknown.
    Shape struck  # This is the copy that was hit.


cdef Strike first_strike(
    const Shape *mover, const double *move, bint is_ray, const Shape *other, const World *world
) noexcept:
    cdef Shape change, still
    cdef Strike first, own
    cdef Approach approach
    cdef double size = mover.radius + other.radius
    cdef double length = 0
    cdef int axis
    cdef int dims = world.dims
    memset(&still, 0, sizeof(Shape))
    change = still
    for axis in range(dims):
        change.core[axis] = change.core[dims + axis] = move[axis]
        size = max(size, fabs(mover.core[axis]), fabs(mover.core[dims + axis]))
        length = max(length, fabs(move[axis]))
    cdef Copies copies = copies_near(mover, &change, other, &still, world)
    first.time, first.sides = INFINITY, 0
    while True:
        approach = approach_of(mover, &change, &copies.present, &still, dims)
        memset(&own, 0, sizeof(Strike))
        if approach.reach == 0:
            strike_box(&approach, &own)
        elif is_ray:
            strike_with_ray(&approach, &own)
        else:
            strike_curve(&approach, size, length, &own)
        if own.time < first.time or (own.time == first.time and own.sides < first.sides):
            first = own
            first.struck = copies.present
        if not next_copy(&copies, min(first.time, 1)):
            return first


cdef void strike_box(const Approach *approach, Strike *strike) noexcept:
    """This follows the rules of cb_boxcast()."""
    cdef double enter = -INFINITY
    cdef double leave = INFINITY
    cdef double crossing
    cdef int axis, side
    cdef int struck = 0
    cdef int sides = 0
    for axis in range(approach.dims):
        for side in (axis, approach.dims + axis):
            if approach.changes[side] == 0:
                if approach.gaps[side] >= 0:
                    leave = -INFINITY
                continue
            crossing = -approach.gaps[side] / approach.changes[side]
            if approach.changes[side] > 0:
                leave = min(leave, crossing)
            elif crossing >= enter:
                sides = sides + 1 if crossing == enter else 1
                enter, struck = crossing, side
    strike.time = INFINITY
    if enter < leave and enter < 1 and leave > 0:
        strike.time = enter if enter > 0 else 0
        if enter >= 0:
            strike.sides = sides
            strike.normal[struck % approach.dims] = -1 if struck < approach.dims else 1


cdef void strike_with_ray(const Approach *approach, Strike *strike) noexcept:
    cdef double[3] offset
    cdef double leaving = 0
    cdef int axis
    strike.time = first_touch(approach)
    if strike.time == 0:  # As with a box, it has a normal only if it goes in from the surface.
        if write_offset(approach, 0, offset) < approach.reach * approach.reach:
            return
        for axis in range(approach.dims):
            leaving += offset[axis] * approach.changes[approach.dims + axis]
        if leaving >= 0:
            return
    if strike.time <= 1:
        write_normal(approach, 0, strike)


cdef void strike_curve(
    const Approach *approach, double size, double length, Strike *strike
) noexcept:
    """No number lies exactly on a curve, so a shape that is only a little way in is touching."""
    cdef double[3] offset
    cdef double distance = sqrt(write_offset(approach, 0, offset))
    cdef double depth = approach.reach - distance
    cdef double graze = min(GRAZE * (size + length), approach.reach / 64)
    cdef int axis
    if depth > min(SINGLE_PRECISION * size, approach.reach / 64):
        if distance > 0:
            for axis in range(approach.dims):
                strike.way_out[axis] = offset[axis] / distance * depth
        return
    cdef Approach deeper = approach[0]
    deeper.reach = min(approach.reach, distance) - graze
    strike.time = INFINITY
    if first_touch(&deeper) <= 1:
        strike.time = first_touch(approach)
    if strike.time <= 1:
        write_normal(approach, graze, strike)


cdef void write_normal(const Approach *approach, double rounding, Strike *strike) noexcept:
    cdef double *normal = strike.normal
    cdef double largest = 0
    cdef double total = 0
    cdef int axis
    if write_offset(approach, strike.time, normal) == 0:  # The radius is lost in rounding.
        for axis in range(approach.dims):
            normal[axis] = approach.changes[axis]
    for axis in range(approach.dims):
        largest = max(largest, fabs(normal[axis]))
    if largest == 0:
        return
    for axis in range(approach.dims):
        if fabs(normal[axis]) <= rounding and fabs(normal[axis]) < largest:
            normal[axis] = 0
        normal[axis] /= largest
        total += normal[axis] * normal[axis]
    for axis in range(approach.dims):
        normal[axis] /= sqrt(total)
        strike.sides += normal[axis] != 0
