/** [x, y], or in 3D [x, y, z]. */
export type Point = ArrayLike<number>;

/** [minX, minY, maxX, maxY], or in 3D six numbers. */
export type Box = ArrayLike<number>;

/**
 * Which objects a question may find: those on some layers, apart from some rows. A bare number is
 * the asker's own layer, and finds the objects whose layers collide with it.
 */
export type Filter = number | { layers?: number | Iterable<number>; exclude?: number | Iterable<number> };

/** What a slide does at an object. "pass" goes through it and reports the hit. */
export type Response = "slide" | "stop" | "bounce" | "pass" | "one-way" | "ignore";

export interface Hit {
  row: number;
  /** This runs from 0 at the start to 1 at the end. */
  time: number;
  /** The ray's point, the box's min corner or the circle's centre at that time. */
  point: number[];
  /** This points out of the surface, and is zero if the cast began inside. */
  normal: number[];
  response: Response;
}

/**
 * Finds which of many moving boxes and circles overlap. Those that only touch count as overlapping.
 * Give it all your objects in each frame with `update`, or insert, move and remove one at a time.
 *
 * Answers name an object by its row: its index in the latest update, or what its insertion returned.
 * They come in the order of the objects' age, and are yours to keep. Bad input throws a TypeError or
 * a RangeError, and leaves the objects as they were.
 */
export class Broadphase {
  constructor(dims?: 2 | 3);

  /** A one-way platform is solid only on this side. At first it is toward lesser y. */
  up: Point;

  /** Free its memory now. Otherwise the garbage collector does so. */
  dispose(): void;

  /** This takes effect by the next update or change. At first, all the layers from 0 to 63 collide. */
  setColliding(a: number, b: number, colliding: boolean): void;

  /**
   * By the next update or change, the opposite sides of a box join, along each axis that wraps. The box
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
   * is one number or one for each.
   */
  updateCircles(
    centres: ArrayLike<number>,
    radii: number | ArrayLike<number>,
    options?: { ids?: ArrayLike<number>; layers?: ArrayLike<number> },
  ): void;

  /** Add one object, and return its row. That may be used again once the object is removed. */
  insert(box: Box, layer?: number): number;
  insertCircle(centre: Point, radius: number, layer?: number): number;
  move(row: number, box: Box): void;
  moveCircle(row: number, centre: Point, radius: number): void;
  setLayer(row: number, layer: number): void;
  remove(row: number): void;
  clear(): void;

  /** Contacts name an object by this. An inserted object gets an id that no other has had. */
  id(row: number): number;

  /**
   * Move an object as far as it can go among the layers that it collides with. `position` is then
   * its min corner, or a circle's centre. A function that returns nothing ignores that row.
   */
  slide(
    row: number,
    move: Point,
    respond?: Response | ((other: number) => Response | null | undefined),
  ): { position: number[]; hits: Hit[] };

  /** Two rows for each pair that overlaps, the older object first. */
  pairs(): Int32Array;

  /** The pairs that touch if each box stands for the largest centred circle or sphere in it. */
  circlePairs(): Int32Array;

  /** The rows of the objects that overlap a box. */
  query(box: Box, filter?: Filter): number[];

  /** The rows of the objects that come within a radius of a point. */
  within(point: Point, radius: number, filter?: Filter): number[];

  /** The first object on a segment, or all of them. */
  raycast(start: Point, end: Point, filter?: Filter): Hit | null;
  raycastAll(start: Point, end: Point, filter?: Filter): Hit[];

  /** The first object that a moving shape would go into. Touching is not a hit. */
  boxcast(box: Box, move: Point, filter?: Filter): Hit | null;
  circlecast(centre: Point, radius: number, move: Point, filter?: Filter): Hit | null;

  /** Up to k objects, the nearest first. */
  nearest(point: Point, k?: number, filter?: Filter): { row: number; distance: number }[];

  /**
   * The contacts, as ids, that began and ended since the last frame in which this was called. After
   * an update, further calls give the same result. After a change, each call is a frame.
   */
  contacts(): { began: [number, number][]; ended: [number, number][] };
}
