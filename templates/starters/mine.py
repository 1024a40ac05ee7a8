"""A broadphase for cbench: sweep and prune along x. Replace it with your own.

An incremental index needs no `find_pairs`. In its place, write a class with insert(id, box),
remove(id, box) and query(box), and optionally move(id, old, new).

To test circles yourself, add circle_pairs(centres, radii).
"""

# Uncomment the lines that apply to your broadphase:
# capabilities = {
#     "candidates": True,  # it returns a superset, or repeats, for cbench to filter
#     "touching": False,  # it treats boxes that only touch as apart
#     "dims": [2],
#     "wrap": True,  # it joins the world's sides, and find_pairs takes `world` and `wrap`
# }


def find_pairs(boxes):
    """`boxes` is an (n, 4) array of xmin, ymin, xmax, ymax. Return pairs of row numbers."""
    pairs, open_boxes = [], []
    for (xmin, ymin, xmax, ymax), row in sorted(
        zip(boxes.tolist(), range(len(boxes)), strict=True)
    ):
        open_boxes = [box for box in open_boxes if box[1] >= xmin]
        pairs += [
            (other, row) for other, _, low, high in open_boxes if low <= ymax and ymin <= high
        ]
        open_boxes.append((row, xmax, ymin, ymax))
    return pairs
