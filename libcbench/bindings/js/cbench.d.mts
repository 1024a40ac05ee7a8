/** [x, y], or in 3D [x, y, z]. */
export type Point = ArrayLike<number>;

/**
 * Finds which of many moving boxes overlap. Boxes that only touch count as overlapping.
 *
 * Answers name a box by its row, which is its index in the latest update, and are yours to keep. A
 * question that names a layer considers only the boxes whose layers collide with it. Bad input
 * throws a TypeError or a RangeError, and leaves the frame as it was.
 */
export class Broadphase {
  constructor(dims?: 2 | 3);

  /** This takes effect at the next update. At first, all the layers from 0 to 63 collide. */
  setColliding(a: number, b: number, colliding: boolean): void;

  /**
   * From the next update on, the opposite sides of a box join, along each axis that wraps. The box
   * is [minX, minY, maxX, maxY]. By default all the axes wrap.
   */
  setWorld(box: ArrayLike<number>, wrap?: boolean | boolean[]): void;

  /**
   * Copy in a frame of boxes. `boxes` holds the min and then the max corner of each box, as
   * minX, minY, maxX, maxY. A Float32Array is the fastest. `ids` are whole numbers that name the
   * objects across frames. Without them, an object's id is its row.
   */
  update(boxes: ArrayLike<number>, options?: { ids?: ArrayLike<number>; layers?: ArrayLike<number> }): void;

  /**
   * Copy in a frame of circles or spheres. `centres` holds the x and y of each in turn, and `radii`
   * is one number or one for each. `pairs` and `contacts` then test the circles, and the other
   * questions test the box around each.
   */
  updateCircles(
    centres: ArrayLike<number>,
    radii: number | ArrayLike<number>,
    options?: { ids?: ArrayLike<number>; layers?: ArrayLike<number> },
  ): void;

  /** Two rows for each pair that overlaps, the lesser first. */
  pairs(): Int32Array;

  /** The pairs that touch if each box stands for the largest centred circle or sphere in it. */
  circlePairs(): Int32Array;

  /** The rows that overlap a box, which is given as [minX, minY, maxX, maxY]. */
  query(box: ArrayLike<number>, layer?: number): number[];

  /** The rows of the boxes that come within a radius of a point. */
  within(point: Point, radius: number, layer?: number): number[];

  /** The first box on a segment. The time runs from 0 at its start to 1 at its end. */
  raycast(start: Point, end: Point, layer?: number): { row: number; time: number } | null;

  /** Up to k boxes, the nearest first. */
  nearest(point: Point, k?: number, layer?: number): { row: number; distance: number }[];

  /** The contacts, as ids, that began and ended since the last frame in which this was called. */
  contacts(): { began: [number, number][]; ended: [number, number][] };
}
