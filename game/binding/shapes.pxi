# The exact tests of circles and boxes, in a world that may wrap.
#
# A shape is the set of points within a radius of a box, which is called its *core*. A box has a
# radius of 0, and a circle's core is a point. So one rule serves every combination: two shapes
# touch if their cores are at most the sum of their radii apart. libcbench is given only the bounds
# of each shape, and these tests decide which of its candidates are real.

from libc.math cimport INFINITY, fabs, frexp, ldexp, remainder, rint, sqrt

# These three tolerances are relative to the magnitude of the coordinates.
cdef double SLACK = 2.0**-46  # Bounds are padded by this, so that rounding loses no touch.
cdef double GRAZE_TOLERANCE = 2.0**-42  # A cast that goes no deeper into a curve only touches it.
# A position that a game keeps in float32 may be off by this.
cdef double FLOAT32_TOLERANCE = 2.0**-22

cdef enum:
    SHAPE_WIDTH = 7  # A row in an array of shapes has this many doubles, in 2D as in 3D.


cdef struct Shape:
    double core[6]
    double radius


cdef struct World:
    int dims
    double periods[3]  # This is the length of each axis that wraps, and 0 for the others.


cdef inline void write_bounds(const Shape *shape, int dims, double *box) noexcept:
    cdef int axis
    cdef double padding
    for axis in range(dims):
        padding = 0
        if shape.radius > 0:
            padding = shape.radius + SLACK * (shape.radius + fabs(shape.core[axis]))
        box[axis] = shape.core[axis] - padding
        box[dims + axis] = shape.core[dims + axis] + padding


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
    cdef double radius_sum = a.radius + b.radius
    return squared_gap(a, b, world) <= radius_sum * radius_sum


# Tests of moving shapes.


cdef struct RelativeMotion:
    # This describes two shapes while time runs from 0 to 1. For each side of the second core, in
    # the order of a box's coordinates, `gaps` has how far the first core lies outside that side at
    # time 0, and `changes` has how much that gap grows by time 1.
    int dims
    double gaps[6]
    double changes[6]
    double radius_sum
    double radius_growth


cdef RelativeMotion relative_motion(
    const Shape *a, const Shape *a_change, const Shape *b, const Shape *b_change, int dims
) noexcept:
    cdef RelativeMotion motion
    cdef int low, high
    motion.dims = dims
    for low in range(dims):
        high = dims + low
        motion.gaps[low] = b.core[low] - a.core[high]
        motion.changes[low] = b_change.core[low] - a_change.core[high]
        motion.gaps[high] = a.core[low] - b.core[high]
        motion.changes[high] = a_change.core[low] - b_change.core[high]
    motion.radius_sum = a.radius + b.radius
    motion.radius_growth = a_change.radius + b_change.radius
    return motion


cdef inline double gap_at(const RelativeMotion *motion, int side, double time) noexcept:
    return motion.gaps[side] + time * motion.changes[side]


cdef double write_offset(const RelativeMotion *motion, double time, double *offset) noexcept:
    """Write the shortest vector from the second core to the first, and return its square."""
    cdef int axis
    cdef double total = 0
    for axis in range(motion.dims):
        offset[axis] = max(gap_at(motion, motion.dims + axis, time), 0)
        offset[axis] -= max(gap_at(motion, axis, time), 0)
        total += offset[axis] * offset[axis]
    return total


cdef double first_touch(const RelativeMotion *motion) noexcept:
    """Return the time at which two shapes first touch, or infinity if they never do.

    While no gap changes its sign, the offset between the cores moves in a straight line. So this
    goes through those spans of time in order.
    """
    cdef double[3] offset
    cdef double start = 0
    cdef double stop, crossing, time, radius_sum
    cdef int side
    while True:
        radius_sum = motion.radius_sum + start * motion.radius_growth
        if write_offset(motion, start, offset) <= radius_sum * radius_sum:
            return start
        if start == 1:
            return INFINITY
        stop = 1
        for side in range(2 * motion.dims):
            if motion.changes[side] != 0:
                crossing = -motion.gaps[side] / motion.changes[side]
                if start < crossing < stop:
                    stop = crossing
        time = start + time_until_touch(motion, start, stop)
        if time <= stop:
            return time
        start = stop


cdef double time_until_touch(const RelativeMotion *motion, double start, double stop) noexcept:
    """How long after `start` two separate shapes would touch, if their span of time never ended.

    That is the least positive root of |p + t v| = r + t g. The usual discriminant subtracts two
    large numbers when a small circle is far away, so it is written as |r v - g p|^2 - |p x v|^2.
    """
    cdef double[3] p = [0, 0, 0]
    cdef double[3] v = [0, 0, 0]
    cdef double r = motion.radius_sum + start * motion.radius_growth
    cdef double g = motion.radius_growth
    cdef double max_speed = fabs(g)
    cdef int side, axis, other, exponent
    for side in range(2 * motion.dims):
        if gap_at(motion, side, 0.5 * start + 0.5 * stop) > 0:
            axis = side % motion.dims
            p[axis], v[axis] = gap_at(motion, side, start), motion.changes[side]
            max_speed = max(max_speed, fabs(v[axis]))
    # Speeds are scaled by a power of two, so that the squares of a very long ray do not overflow.
    frexp(max_speed, &exponent)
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


# In a world that wraps, a shape has many copies, and only the nearest can be the first to be
# touched. The next three functions iterate over the copies that are nearest to a moving shape, in
# the order of time.


cdef struct CopyIterator:
    Shape current
    const Shape *original
    const World *world
    double offsets[3]  # These run from the first copy's middle to the moving shape's, at time 0.
    double speeds[3]
    double first_laps[3]
    double laps[3]  # These are counted from the first copy.


cdef CopyIterator copies_near(
    const Shape *a, const Shape *a_change, const Shape *b, const Shape *b_change, const World *world
) noexcept:
    cdef CopyIterator copies
    cdef int dims = world.dims
    cdef int axis
    cdef double offset
    copies.current, copies.original, copies.world = b[0], b, world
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


cdef void place_copy(CopyIterator *copies, int axis) noexcept:
    cdef double shift = (copies.first_laps[axis] + copies.laps[axis]) * copies.world.periods[axis]
    cdef int high = copies.world.dims + axis
    copies.current.core[axis] = copies.original.core[axis] + shift
    copies.current.core[high] = copies.original.core[high] + shift


cdef bint next_copy(CopyIterator *copies, double deadline) noexcept:
    """Advance to the next copy that becomes the nearest, unless that is past the deadline."""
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
    cdef CopyIterator copies = copies_near(a, &a_change, b, &b_change, world)
    cdef RelativeMotion motion
    cdef double time = 1 if touch(a_end, b_end, world) else INFINITY
    while True:
        motion = relative_motion(a, &a_change, &copies.current, &b_change, world.dims)
        time = min(time, first_touch(&motion))
        if not next_copy(&copies, min(time, 1)):
            return time


cdef inline Shape change_between(const Shape *start, const Shape *end, int dims) noexcept:
    cdef Shape change
    cdef int side
    for side in range(2 * dims):
        change.core[side] = end.core[side] - start.core[side]
    change.radius = end.radius - start.radius
    return change


# Casts. A ray hits whatever it touches. A shape hits only what it penetrates, because otherwise it
# could never slide along a surface.


cdef struct CastHit:
    double time  # This is infinity for a miss.
    int sides  # This is as in cb_hit. A curve counts one side for each axis of its normal.
    double normal[3]
    # If the mover began inside, this is the shortest move that frees it, or zeros if that is
    # unknown.
    double escape[3]
    Shape hit_copy  # This is the copy that was hit.


cdef CastHit first_hit(
    const Shape *mover, const double *move, bint is_ray, const Shape *other, const World *world
) noexcept:
    cdef Shape change, no_change
    cdef CastHit first, hit
    cdef RelativeMotion motion
    cdef double magnitude = mover.radius + other.radius
    cdef double length = 0
    cdef int axis
    cdef int dims = world.dims
    memset(&no_change, 0, sizeof(Shape))
    change = no_change
    for axis in range(dims):
        change.core[axis] = change.core[dims + axis] = move[axis]
        magnitude = max(magnitude, fabs(mover.core[axis]), fabs(mover.core[dims + axis]))
        length = max(length, fabs(move[axis]))
    cdef CopyIterator copies = copies_near(mover, &change, other, &no_change, world)
    first.time, first.sides = INFINITY, 0
    while True:
        motion = relative_motion(mover, &change, &copies.current, &no_change, dims)
        memset(&hit, 0, sizeof(CastHit))
        if motion.radius_sum == 0:
            cast_at_box(&motion, &hit)
        elif is_ray:
            cast_ray_at_curve(&motion, &hit)
        else:
            cast_at_curve(&motion, magnitude, length, &hit)
        if hit.time < first.time or (hit.time == first.time and hit.sides < first.sides):
            first = hit
            first.hit_copy = copies.current
        if not next_copy(&copies, min(first.time, 1)):
            return first


cdef void cast_at_box(const RelativeMotion *motion, CastHit *hit) noexcept:
    """Cast a box at a box, by the same rules as cb_boxcast()."""
    cdef double enter = -INFINITY
    cdef double leave = INFINITY
    cdef double crossing
    cdef int axis, side
    cdef int hit_side = 0
    cdef int sides = 0
    for axis in range(motion.dims):
        for side in (axis, motion.dims + axis):
            if motion.changes[side] == 0:
                if motion.gaps[side] >= 0:
                    leave = -INFINITY
                continue
            crossing = -motion.gaps[side] / motion.changes[side]
            if motion.changes[side] > 0:
                leave = min(leave, crossing)
            elif crossing >= enter:
                sides = sides + 1 if crossing == enter else 1
                enter, hit_side = crossing, side
    hit.time = INFINITY
    if enter < leave and enter < 1 and leave > 0:
        hit.time = enter if enter > 0 else 0
        if enter >= 0:
            hit.sides = sides
            hit.normal[hit_side % motion.dims] = -1 if hit_side < motion.dims else 1


cdef void cast_ray_at_curve(const RelativeMotion *motion, CastHit *hit) noexcept:
    cdef double[3] offset
    cdef double outward_speed = 0
    cdef int axis
    hit.time = first_touch(motion)
    # As with a box, the hit has a normal only if the ray enters from the surface.
    if hit.time == 0:
        if write_offset(motion, 0, offset) < motion.radius_sum * motion.radius_sum:
            return
        for axis in range(motion.dims):
            outward_speed += offset[axis] * motion.changes[motion.dims + axis]
        if outward_speed >= 0:
            return
    if hit.time <= 1:
        write_normal(motion, 0, hit)


cdef void cast_at_curve(
    const RelativeMotion *motion, double magnitude, double length, CastHit *hit
) noexcept:
    """Cast a shape at another, where at least one of them is round.

    Floats cannot put a shape exactly on a curve, so a very shallow overlap counts as touching.
    """
    cdef double[3] offset
    cdef double distance = sqrt(write_offset(motion, 0, offset))
    cdef double depth = motion.radius_sum - distance
    cdef double tolerance = min(GRAZE_TOLERANCE * (magnitude + length), motion.radius_sum / 64)
    cdef int axis
    if depth > min(FLOAT32_TOLERANCE * magnitude, motion.radius_sum / 64):
        if distance > 0:
            for axis in range(motion.dims):
                hit.escape[axis] = offset[axis] / distance * depth
        return
    cdef RelativeMotion shrunk = motion[0]
    shrunk.radius_sum = min(motion.radius_sum, distance) - tolerance
    hit.time = INFINITY
    if first_touch(&shrunk) <= 1:
        hit.time = first_touch(motion)
    if hit.time <= 1:
        write_normal(motion, tolerance, hit)


cdef void write_normal(const RelativeMotion *motion, double tolerance, CastHit *hit) noexcept:
    cdef double *normal = hit.normal
    cdef double largest = 0
    cdef double total = 0
    cdef int axis
    if write_offset(motion, hit.time, normal) == 0:  # The radius is lost in rounding.
        for axis in range(motion.dims):
            normal[axis] = motion.changes[axis]
    for axis in range(motion.dims):
        largest = max(largest, fabs(normal[axis]))
    if largest == 0:
        return
    for axis in range(motion.dims):
        if fabs(normal[axis]) <= tolerance and fabs(normal[axis]) < largest:
            normal[axis] = 0
        normal[axis] /= largest
        total += normal[axis] * normal[axis]
    for axis in range(motion.dims):
        normal[axis] /= sqrt(total)
        hit.sides += normal[axis] != 0
