-- libcbench for LuaJIT and LÖVE: finds which of many moving boxes and circles overlap or touch.
-- The native library must lie beside this file, or beside a packed game, or on the system's path.
--
--   local broadphase = cbench.new()          In 2D, for tables with x, y, w, h and maybe layer.
--   local broadphase = cbench.new(3, boxOf)  boxOf(object) returns its min corner, its max corner,
--                                            and maybe its layer, as separate numbers.
--   broadphase:setColliding(a, b, false)     Layers run from 1 to 64, and at first all collide.
--   broadphase:setWorld(x1, y1, x2, y2)      That box's opposite sides join. Add true or false for each
--                                            axis, if not all wrap. Both hold by the next update or change.
--
-- Give it your objects one at a time, or all at once in each frame:
--
--   broadphase:add(object)                   Read an object's box and layer.
--   broadphase:addCircle(object)             The same for a table with x, y, radius and maybe layer, or
--                                            add a function that returns those.
--   broadphase:moved(object)                 Read it again.
--   broadphase:remove(object)                Also has(object), and clear() for all.
--   broadphase:update(objects)               Replace them all with a list. Also updateCircles(objects).
--
--   broadphase:slide(object, dx, dy, respond)
--       Move an object as far as it can go, among the layers that it collides with. This returns its new
--       x and y, for you to store in it, and a list of hits. respond(object, other) returns "slide", "stop",
--       "bounce", "pass", "one-way", or nothing to ignore the other. It may also be one of those words.
--       A one-way platform is solid only on the side broadphase.up, which at first is {0, -1}.
--
--   for a, b in broadphase:pairs() do        Each pair of objects that overlap.
--   for a, b in broadphase:circlePairs() do  The same, if each box stands for the circle that fits in it.
--   broadphase:contacts()                    Two lists of {a, b}: contacts that began and ended since the
--                                            last frame's call. After a change, each call is a frame.
--   broadphase:query(x1, y1, x2, y2)         A list of the objects that overlap a box.
--   broadphase:within(x, y, radius)          A list of the objects that overlap a circle.
--   broadphase:nearest(x, y, k)              Lists of up to k objects and distances, nearest first.
--   broadphase:raycast(x1, y1, x2, y2)       The first object, a time from 0 to 1 and a normal's x and y.
--   broadphase:raycastAll(x1, y1, x2, y2)    A list of hits.
--   broadphase:boxcast(x1, y1, x2, y2, dx, dy)   As raycast, for what a moving box would go into.
--   broadphase:circlecast(x, y, radius, dx, dy)  The same for a circle.
--
-- A hit has object, time, x, y, normalX, normalY and response. In 3D, each point has a z too. A question
-- may end with a filter: {layers = WALL, exclude = player}, where each may be a list. A bare layer finds
-- the objects whose layers collide with it. Answers come in the order in which the objects were given.
-- Bad input raises an error, and leaves the objects as they were.
local bit = require("bit")
local ffi = require("ffi")

-- cbench.h documents these calls.
ffi.cdef([[
typedef struct cb_index cb_index;
typedef struct cb_contacts cb_contacts;
typedef struct { double box[6], radius; } cb_shape;
typedef struct { cb_shape shape; int64_t id; uint8_t layer; } cb_object;
typedef struct { double distance; int32_t row; } cb_neighbour;
typedef struct { double time, point[3], normal[3]; int32_t row; uint8_t source, response; } cb_cast_hit;
typedef struct {
  cb_shape last; int32_t count, unansweredCount; const cb_cast_hit *hits; const int32_t *unanswered;
} cb_cast_result;
typedef struct {
  uint64_t layers; int32_t excludedCount, responseCount; const int32_t *excluded, *rowResponses;
  const uint8_t *layerResponses; const void *nextIndex, *nextFilter;
} cb_filter;
cb_index *cb_create(int);
void cb_destroy(cb_index *);
const char *cb_error(const cb_index *);
int cb_set_collisions(cb_index *, const uint64_t *, int32_t);
int cb_update_f64(cb_index *, const double *, int32_t, const int64_t *, const uint8_t *);
int cb_set_world(cb_index *, const double *, int);
int cb_update_circles(cb_index *, const double *, const double *, int32_t, const int64_t *, const uint8_t *);
int cb_pairs(cb_index *, const int32_t **, int64_t *);
int cb_circle_pairs(cb_index *, const int32_t **, int64_t *);
uint64_t cb_colliding_layers(const cb_index *, uint8_t);
int cb_insert_shape(cb_index *, const cb_shape *, uint8_t, int32_t *);
int cb_move_shape(cb_index *, int32_t, const cb_shape *);
int cb_set_layer(cb_index *, int32_t, uint8_t);
int cb_remove(cb_index *, int32_t);
int cb_clear(cb_index *);
int cb_get_object(cb_index *, int32_t, cb_object *);
int cb_find_overlaps(cb_index *, const cb_shape *, const cb_filter *, const int32_t **, int32_t *);
int cb_find_nearest(cb_index *, const double *, int32_t, double, const cb_filter *, const cb_neighbour **, int32_t *);
int cb_cast_ray(cb_index *, const double *, const double *, int, const cb_filter *, cb_cast_result *);
int cb_cast_shape(cb_index *, const cb_shape *, const double *, int, const cb_filter *, cb_cast_result *);
int cb_slide(cb_index *, const cb_shape *, const double *, const double *, const cb_filter *, cb_cast_result *);
cb_contacts *cb_contacts_create(const void *);
void cb_contacts_destroy(cb_contacts *);
const char *cb_contacts_error(const cb_contacts *);
int cb_contacts_advance(cb_contacts *, const int32_t *, int64_t, const int64_t *, int32_t, void *);
]])

local LAYER_COUNT, MAX_OBJECTS = 64, 20000000
local FIRST_HIT, ALL_HITS = 0, 1
local RESPONSE_NAMES = {[0] = "slide", "stop", "bounce", "pass", "one-way", "ignore"}
local RESPONSES = {}
for number, name in pairs(RESPONSE_NAMES) do RESPONSES[name] = number end
local ASK = 6

local function loadLibrary()
  local name = ({Windows = "cbench.dll", OSX = "libcbench.dylib"})[ffi.os] or "libcbench.so"
  local folder = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or "./"
  local paths = {folder .. name, name}
  if love and love.filesystem then
    table.insert(paths, 1, love.filesystem.getSource() .. "/" .. folder .. name)
    table.insert(paths, 2, love.filesystem.getSourceBaseDirectory() .. "/" .. name)
  end
  local errors = {}
  for i, path in ipairs(paths) do
    local isLoaded, library = pcall(ffi.load, path)
    if isLoaded then return library end
    errors[i] = library
  end
  error(("cannot load %s. Put it beside cbench.lua, or beside the packed game.\n%s"):format(
    name, table.concat(errors, "\n")), 0)
end

local C = loadLibrary()
-- Keep a reference, or the library might be unloaded before the last broadphase is freed.
debug.getregistry()[C] = true
-- These hold the small arguments and results of one call.
local shape, vector, upward = ffi.new("cb_shape"), ffi.new("double[3]"), ffi.new("double[3]")
local stored, result, filter = ffi.new("cb_object"), ffi.new("cb_cast_result"), ffi.new("cb_filter")
local number, neighbours = ffi.new("int32_t[1]"), ffi.new("const cb_neighbour *[1]")
local askAll = ffi.new("uint8_t[?]", LAYER_COUNT, ASK)
local rowList, rowListCapacity = ffi.new("int32_t[16]"), 16
local answer, answerCount = ffi.new("const int32_t *[1]"), ffi.new("int64_t[1]")
local step = ffi.new("struct { const int64_t *pairs, *began, *ended; int64_t pairCount, beganCount, endedCount; }")

local Broadphase = {}
Broadphase.__index = Broadphase

local function fail(message, ...)
  error("cbench: " .. message:format(...), 0)
end

local function check(self, status)
  if status ~= 0 then fail("%s", ffi.string(C.cb_error(self.index))) end
end

-- The library counts layers from 0.
local function zeroBasedLayer(layer)
  if type(layer) ~= "number" or layer % 1 ~= 0 or layer < 1 or layer > LAYER_COUNT then
    fail("there is no layer %s. Give a whole number from 1 to 64.", tostring(layer))
  end
  return layer - 1
end

local function reserve(self, count)
  if self.capacity < count then
    local capacity = 2 * count
    self.boxes, self.ids = ffi.new("double[?]", 2 * self.dims * capacity), ffi.new("int64_t[?]", capacity)
    self.layers, self.radii = ffi.new("uint8_t[?]", capacity), ffi.new("double[?]", capacity)
    self.capacity = capacity
  end
end

-- No call of a frame puts its arguments in a table, as {...} does. That would keep the JIT compiler
-- from compiling a game's loop.

local function checked(value)
  if type(value) ~= "number" then fail("%s is given as a coordinate or a radius. Give a number.", tostring(value)) end
  return value
end

-- Each of the next three writes its numbers, and returns the arguments that follow them.
local function putPoint(self, into, x, y, ...)
  into[0], into[1] = checked(x), checked(y)
  if self.dims == 2 then return ... end
  into[2] = checked((...))
  return select(2, ...)
end

local function putCorners(self, ...)
  shape.radius = 0
  return putPoint(self, shape.box + self.dims, putPoint(self, shape.box, ...))
end

local function putRadius(self, radius, ...)
  shape.radius = checked(radius)
  ffi.copy(shape.box + self.dims, shape.box, 8 * self.dims)
  return ...
end

local function putCentreAndRadius(self, ...)
  return putRadius(self, putPoint(self, shape.box, ...))
end

-- After an update, the rows are looked up only once a call needs them.
local function rowsOf(self)
  if not self.rowOf then
    self.rowOf, self.circleOf = {}, {}
    for i, object in ipairs(self.objects) do self.rowOf[object], self.circleOf[object] = i - 1, self.frameCircleOf end
  end
  return self.rowOf
end

local function rowOf(self, object)
  return rowsOf(self)[object] or fail("%s is not in the broadphase. Add it first.", tostring(object))
end

local function putRowAt(position, value)
  if position == rowListCapacity then
    local larger = ffi.new("int32_t[?]", 2 * position)
    ffi.copy(larger, rowList, 4 * position)
    rowList, rowListCapacity = larger, 2 * position
  end
  rowList[position] = value
end

local function maskOf(layers)
  if layers == nil then return -1ULL end
  if type(layers) ~= "table" then return bit.lshift(1ULL, zeroBasedLayer(layers)) end
  local mask = 0ULL
  for _, layer in ipairs(layers) do mask = bit.bor(mask, bit.lshift(1ULL, zeroBasedLayer(layer))) end
  return mask
end

local function putFilter(self, given)
  if given == nil then return nil end
  local count = 0
  if type(given) ~= "table" then
    filter.layers = C.cb_colliding_layers(self.index, zeroBasedLayer(given))
  else
    local exclude = given.exclude
    if exclude == nil and given.layers == nil and next(given) ~= nil then
      fail("a filter is a layer, or a table with `layers` and `exclude`.")
    end
    filter.layers = maskOf(given.layers)
    if exclude ~= nil and rowsOf(self)[exclude] then
      rowList[0], count = self.rowOf[exclude], 1
    elseif type(exclude) == "table" then
      count = #exclude
      for i = 1, count do putRowAt(i - 1, self.rowOf[exclude[i]] or -1) end
    end
  end
  filter.excluded, filter.excludedCount, filter.responseCount, filter.layerResponses = rowList, count, 0, nil
  return filter
end

function Broadphase:setColliding(a, b, colliding)
  a, b = zeroBasedLayer(a), zeroBasedLayer(b)
  local bitA, bitB = bit.lshift(1ULL, a), bit.lshift(1ULL, b)
  if (bit.band(self.masks[a], bitB) ~= 0) == (not colliding) then
    self.masks[a] = bit.bxor(self.masks[a], bitB)
    if a ~= b then self.masks[b] = bit.bxor(self.masks[b], bitA) end
    check(self, C.cb_set_collisions(self.index, self.masks, LAYER_COUNT))
  end
end

function Broadphase:setWorld(...)
  local given, axes = {putCorners(self, ...)}, 0
  local wrapsAll = select("#", ...) == 2 * self.dims
  for axis = 1, self.dims do
    local wraps = wrapsAll or given[axis]
    if type(wraps) ~= "boolean" then fail("after the corners, give true or false for each axis, or nothing.") end
    if wraps then axes = axes + 2 ^ (axis - 1) end
  end
  check(self, C.cb_set_world(self.index, shape.box, axes))
end

-- Objects that are whole numbers get the even ids. They stay out of the weak table `idOf`, because
-- the garbage collector would never remove them from it.
local function idFor(self, object)
  if type(object) == "number" and object % 1 == 0 and math.abs(object) < 2 ^ 52 then return 2 * object end
  if not self.idOf[object] then
    self.lastId = self.lastId + 2
    self.idOf[object] = self.lastId
  end
  return self.idOf[object]
end

-- putBox and putCircle write one object's shape, and return its layer.
local function putBox(self, row, a, b, c, d, e, f, layer)
  local boxes, at = self.boxes, 2 * self.dims * row
  boxes[at], boxes[at + 1], boxes[at + 2], boxes[at + 3] = a, b, c, d
  if self.dims == 2 then return e end
  boxes[at + 4], boxes[at + 5] = e, f
  return layer
end

-- The centres are stored in the array of boxes.
local function putCircle(self, row, x, y, a, b, layer)
  local centres, at = self.boxes, self.dims * row
  centres[at], centres[at + 1] = x, y
  if self.dims == 2 then
    self.radii[row] = a
    return b
  end
  centres[at + 2], self.radii[row] = a, b
  return layer
end

local function putObjects(self, objects, copy, put, shapeOf)
  for i = 1, #objects do
    local object, row = objects[i], i - 1
    self.readIndex, copy[i] = i, object
    self.layers[row] = zeroBasedLayer(put(self, row, shapeOf(object)) or 1)
    self.ids[row] = idFor(self, object)
  end
end

-- The library's messages speak of rows from 0 and of ids, which a Lua game never sees.
local function failUpdate(self, objects)
  local message = ffi.string(C.cb_error(self.index))
  message = message:gsub("^(%a+) (%d+)", function(shape, row) return ("the %s of object %d"):format(shape, row + 1) end)
  local indexOf = {}
  for i, object in ipairs(objects) do
    if indexOf[object] then fail("objects %d and %d are the same. List each once.", indexOf[object], i) end
    indexOf[object] = i
  end
  fail("%s", message)
end

local function update(self, objects, shapeOf, areCircles)
  local isTable = type(objects) == "table"
  if not isTable or table.maxn(objects) ~= #objects or (#objects == 0 and next(objects) ~= nil) then
    fail("update() takes a list of objects. Give a table whose keys run from 1, with no gap.")
  end
  local count, copy = #objects, self.spareObjects
  reserve(self, count)
  local isRead, cause = pcall(putObjects, self, objects, copy, areCircles and putCircle or putBox, shapeOf)
  if not isRead then fail("object %d cannot be read: %s", self.readIndex, tostring(cause)) end
  for i = #copy, count + 1, -1 do copy[i] = nil end
  local status
  if areCircles then
    status = C.cb_update_circles(self.index, self.boxes, self.radii, count, self.ids, self.layers)
  else
    status = C.cb_update_f64(self.index, self.boxes, count, self.ids, self.layers)
  end
  if status ~= 0 then failUpdate(self, objects) end
  -- After removals the old list has gaps, so it is not used again.
  self.objects, self.spareObjects = copy, self.isWholeFrame and self.objects or {}
  self.began, self.hasCircles, self.isWholeFrame, self.rowCount = nil, areCircles, true, count
  self.rowOf, self.circleOf, self.frameCircleOf = nil, nil, areCircles and shapeOf or nil
end

function Broadphase:update(objects)
  if not self.boxOf then fail("3D needs a function that gives an object's box.") end
  update(self, objects, self.boxOf, false)
end

local function defaultCircle(object)
  return object.x, object.y, object.radius or object.r, object.layer
end

local function defaultSphere(object)
  return object.x, object.y, object.z, object.radius or object.r, object.layer
end

function Broadphase:updateCircles(objects, circleOf)
  update(self, objects, circleOf or (self.dims == 2 and defaultCircle or defaultSphere), true)
end

local function changed(self, status)
  check(self, status)
  self.began, self.hasCircles, self.isWholeFrame = nil, false, false
end

-- Put an object's box or circle in `shape`, and return its layer.
local function read(self, object, circleOf)
  if circleOf then return zeroBasedLayer(putCentreAndRadius(self, circleOf(object)) or 1) end
  if not self.boxOf then fail("3D needs a function that gives an object's box.") end
  return zeroBasedLayer(putCorners(self, self.boxOf(object)) or 1)
end

local function add(self, object, circleOf)
  if rowsOf(self)[object] then fail("%s has been added already. Call moved() instead.", tostring(object)) end
  local layer = read(self, object, circleOf)
  changed(self, C.cb_insert_shape(self.index, shape, layer, number))
  local row = number[0]
  self.objects[row + 1], self.rowOf[object], self.circleOf[object] = object, row, circleOf
  self.rowCount = math.max(self.rowCount, row + 1)
  return object
end

function Broadphase:add(object)
  return add(self, object, nil)
end

function Broadphase:addCircle(object, circleOf)
  return add(self, object, circleOf or (self.dims == 2 and defaultCircle or defaultSphere))
end

function Broadphase:has(object)
  return rowsOf(self)[object] ~= nil
end

function Broadphase:moved(object)
  local row = rowOf(self, object)
  local layer = read(self, object, self.circleOf[object])
  changed(self, C.cb_move_shape(self.index, row, shape))
  check(self, C.cb_set_layer(self.index, row, layer))
end

function Broadphase:remove(object)
  local row = rowOf(self, object)
  changed(self, C.cb_remove(self.index, row))
  self.objects[row + 1], self.rowOf[object], self.circleOf[object] = false, nil, nil
end

function Broadphase:clear()
  changed(self, C.cb_clear(self.index))
  self.objects, self.rowOf, self.circleOf, self.rowCount = {}, {}, {}, 0
end

local function findPairs(self, ofCircles)
  check(self, (ofCircles and C.cb_circle_pairs or C.cb_pairs)(self.index, answer, answerCount))
end

local function eachPair(self, ofCircles)
  findPairs(self, ofCircles)
  -- The loop's body may ask other questions or update, so iterate over a copy of the pairs.
  local found, rows, i = {}, answer[0], 0
  for k = 1, 2 * tonumber(answerCount[0]) do found[k] = self.objects[rows[k - 1] + 1] end
  return function()
    i = i + 2
    return found[i - 1], found[i]
  end
end

function Broadphase:pairs()
  return eachPair(self, self.hasCircles)
end

function Broadphase:circlePairs()
  return eachPair(self, true)
end

local function overlapping(self, given)
  check(self, C.cb_find_overlaps(self.index, shape, putFilter(self, given), answer, number))
  local found, rows = {}, answer[0]
  for k = 1, number[0] do found[k] = self.objects[rows[k - 1] + 1] end
  return found
end

function Broadphase:query(...)
  return overlapping(self, putCorners(self, ...))
end

function Broadphase:within(...)
  return overlapping(self, putCentreAndRadius(self, ...))
end

function Broadphase:nearest(...)
  local k, given = putPoint(self, vector, ...)
  k = math.min(checked(k), MAX_OBJECTS)
  if k % 1 ~= 0 or k < 1 then fail("k is %s. Give a whole number from 1 up.", k) end
  check(self, C.cb_find_nearest(self.index, vector, k, math.huge, putFilter(self, given), neighbours, number))
  local found, distances = {}, {}
  for i = 1, number[0] do
    found[i], distances[i] = self.objects[neighbours[0][i - 1].row + 1], neighbours[0][i - 1].distance
  end
  return found, distances
end

local function listHits(self)
  local hits = {}
  for i = 1, result.count do
    local hit = result.hits[i - 1]
    hits[i] = {
      object = self.objects[hit.row + 1], time = hit.time, response = RESPONSE_NAMES[hit.response],
      x = hit.point[0], y = hit.point[1], normalX = hit.normal[0], normalY = hit.normal[1],
    }
    if self.dims == 3 then hits[i].z, hits[i].normalZ = hit.point[2], hit.normal[2] end
  end
  return hits
end

local function firstHit(self)
  if result.count == 0 then return end
  local hit = result.hits[0]
  if self.dims == 2 then return self.objects[hit.row + 1], hit.time, hit.normal[0], hit.normal[1] end
  return self.objects[hit.row + 1], hit.time, hit.normal[0], hit.normal[1], hit.normal[2]
end

local function castRay(self, flags, given)
  check(self, C.cb_cast_ray(self.index, shape.box, shape.box + self.dims, flags, putFilter(self, given), result))
end

function Broadphase:raycast(...)
  castRay(self, FIRST_HIT, putCorners(self, ...))
  return firstHit(self)
end

function Broadphase:raycastAll(...)
  castRay(self, ALL_HITS, putCorners(self, ...))
  return listHits(self)
end

local function castShape(self, given)
  check(self, C.cb_cast_shape(self.index, shape, vector, FIRST_HIT, putFilter(self, given), result))
  return firstHit(self)
end

function Broadphase:boxcast(...)
  return castShape(self, putPoint(self, vector, putCorners(self, ...)))
end

function Broadphase:circlecast(...)
  return castShape(self, putPoint(self, vector, putCentreAndRadius(self, ...)))
end

-- `answers` lists rows and their responses in turn. Without it, every response is "slide".
local function slideOnce(self, row, dx, dy, dz, answers)
  check(self, C.cb_get_object(self.index, row, stored))
  local up, length = self.up, answers and answers.length or 0
  vector[0], vector[1], vector[2] = dx, dy, dz
  upward[0], upward[1], upward[2] = up[1], up[2], up[3] or 0
  rowList[0] = row
  for i = 1, length do putRowAt(i, answers[i]) end
  filter.layers = C.cb_colliding_layers(self.index, stored.layer)
  filter.excluded, filter.excludedCount, filter.rowResponses, filter.responseCount = rowList, 1, rowList + 1, length / 2
  filter.layerResponses = answers and askAll or nil
  check(self, C.cb_slide(self.index, stored.shape, vector, upward, filter, result))
end

-- One list of answers is used again and again. A slide within `respond` finds none, and makes its own.
local spareAnswers

local function responseNumber(name)
  return RESPONSES[name or "ignore"] or
    fail("%s is no response. Give slide, stop, bounce, pass, one-way or ignore.", tostring(name))
end

-- Add the responses to the objects that the latest slide met. Return whether they are all "slide",
-- which is what it took them to be.
local function addAnswers(self, object, respond, answers)
  -- `respond` may ask other questions, which would overwrite the result, so the rows are copied first.
  local known, isFinal = answers.length, true
  answers.length = known + 2 * result.unansweredCount
  for k = 1, result.unansweredCount do
    answers[known + 2 * k - 1], answers[known + 2 * k] = result.unanswered[2 * k - 1], 0
  end
  for at = known + 1, answers.length, 2 do
    local name = respond
    if type(respond) ~= "string" then name = respond(object, self.objects[answers[at] + 1]) end
    answers[at + 1] = responseNumber(name)
    isFinal = isFinal and name == "slide"
  end
  return isFinal
end

local function slide(self, object, dx, dy, dz, respond, answers)
  local row = rowOf(self, object)
  slideOnce(self, row, dx, dy, dz, answers)
  local hits, box = listHits(self), result.last.box
  local a, b, c, d, e, f, radius = box[0], box[1], box[2], box[3], box[4], box[5], result.last.radius
  if result.unansweredCount > 0 and not addAnswers(self, object, respond, answers) then
    return slide(self, object, dx, dy, dz, respond, answers)
  end
  if answers then spareAnswers = answers end
  box, shape.radius = shape.box, radius
  box[0], box[1], box[2], box[3], box[4], box[5] = a, b, c, d, e, f
  changed(self, C.cb_move_shape(self.index, row, shape))
  if self.dims == 2 then return a, b, hits end
  return a, b, c, hits
end

function Broadphase:slide(object, dx, dy, dz, respond)
  if self.dims == 2 then dz, respond = 0, dz end
  if type(respond) == "string" then responseNumber(respond) end
  local answers
  if respond then
    answers, spareAnswers = spareAnswers or {}, nil
    answers.length = 0
  end
  return slide(self, object, checked(dx), checked(dy), checked(dz), respond, answers)
end

local function listContacts(ids, count, objectOf)
  local found = {}
  for k = 1, tonumber(count) do
    found[k] = {objectOf[tonumber(ids[2 * k - 2])], objectOf[tonumber(ids[2 * k - 1])]}
  end
  return found
end

function Broadphase:contacts()
  if not (self.began and self.isWholeFrame) then
    reserve(self, self.rowCount)
    findPairs(self, self.hasCircles)
    local touching, rows = {}, answer[0]
    for k = 0, 2 * tonumber(answerCount[0]) - 1 do
      local object = self.objects[rows[k] + 1]
      local id = idFor(self, object)
      self.ids[rows[k]], touching[id] = id, object
    end
    if C.cb_contacts_advance(self.tracker, rows, answerCount[0], self.ids, self.rowCount, step) ~= 0 then
      fail("%s", ffi.string(C.cb_contacts_error(self.tracker)))
    end
    self.began = listContacts(step.began, step.beganCount, touching)
    self.ended = listContacts(step.ended, step.endedCount, self.touching)
    self.touching = touching
  end
  return self.began, self.ended
end

local function defaultBox(object)
  return object.x, object.y, object.x + (object.w or object.width), object.y + (object.h or object.height),
    object.layer
end

local function new(dims, boxOf)
  dims = dims or 2
  if dims ~= 2 and dims ~= 3 then fail("dims must be 2 or 3.") end
  local self = setmetatable({
    dims = dims,
    boxOf = boxOf or (dims == 2 and defaultBox),
    index = ffi.gc(C.cb_create(dims), C.cb_destroy),
    tracker = ffi.gc(C.cb_contacts_create(nil), C.cb_contacts_destroy),
    masks = ffi.new("uint64_t[?]", LAYER_COUNT, -1ULL),
    idOf = setmetatable({}, {__mode = "k"}),
    lastId = 1,
    up = {0, -1},
    spareObjects = {},
    touching = {}, -- This maps ids to the objects that touched at the last call of contacts().
    capacity = 0,
  }, Broadphase)
  if self.index == nil or self.tracker == nil then fail("there is not enough memory.") end
  reserve(self, 1)
  self:clear()
  return self
end

return {new = new}
