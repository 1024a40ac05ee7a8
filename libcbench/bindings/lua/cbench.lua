-- libcbench for LuaJIT and LÖVE: finds which of many moving boxes overlap. Boxes that touch overlap.
-- The native library must lie beside this file, or beside a packed game, or on the system's path.
--
--   local broadphase = cbench.new()          In 2D, for tables with x, y, w, h and maybe layer.
--   local broadphase = cbench.new(3, boxOf)  boxOf(object) returns its min corner, its max corner,
--                                            and maybe its layer, as separate numbers.
--   broadphase:setColliding(a, b, false)     From the next update on. Layers run from 1 to 64, and
--                                            at first all collide.
--   broadphase:setWorld(x1, y1, x2, y2)      From the next update on, that box's opposite sides join.
--                                            Add true or false for each axis, if not all wrap.
--   broadphase:update(objects)               Read a list of objects. Call it in each frame.
--   broadphase:updateCircles(objects)        The same for tables with x, y, radius and maybe layer, or
--                                            add a function that returns those. Pairs and contacts
--                                            then test circles. Other calls test the box around each.
--   for a, b in broadphase:pairs() do        Each pair of objects that overlap.
--   for a, b in broadphase:circlePairs() do  The same, if each box stands for the circle that fits in it.
--   broadphase:contacts()                    Two lists of {a, b}: contacts that began and ended since
--                                            the last frame in which this was called.
--   broadphase:query(x1, y1, x2, y2)         A list of the objects that overlap a box.
--   broadphase:within(x, y, radius)          A list of the objects that overlap a circle.
--   broadphase:raycast(x1, y1, x2, y2)       The first object and a time from 0 to 1, or nothing.
--   broadphase:nearest(x, y, k)              Lists of up to k objects and distances, nearest first.
--
-- In 3D, each point has a z too. A question may end with a layer, and then considers only the
-- objects whose layers collide with it. Bad input raises an error, and leaves the frame as it was.
local bit = require("bit")
local ffi = require("ffi")

-- cbench.h documents these calls.
ffi.cdef([[
typedef struct cb_index cb_index;
typedef struct cb_contacts cb_contacts;
cb_index *cb_create(int);
void cb_destroy(cb_index *);
const char *cb_error(const cb_index *);
int cb_set_collisions(cb_index *, const uint64_t *, int32_t);
int cb_update_f64(cb_index *, const double *, int32_t, const int64_t *, const uint8_t *);
int cb_set_world(cb_index *, const double *, int);
int cb_update_circles(cb_index *, const double *, const double *, int32_t, const int64_t *, const uint8_t *);
int cb_pairs(cb_index *, const int32_t **, int64_t *);
int cb_circle_pairs(cb_index *, const int32_t **, int64_t *);
int cb_query(cb_index *, const double *, int32_t, const uint8_t *, const int32_t **, int64_t *);
int cb_within(cb_index *, const double *, const double *, int32_t, const uint8_t *, const int32_t **, int64_t *);
int cb_raycast(cb_index *, const double *, const double *, int32_t, const uint8_t *, int32_t *, double *);
int cb_nearest(cb_index *, const double *, int32_t, int32_t, const uint8_t *, int32_t *, double *);
int cb_get_frame(cb_index *, int, int32_t *, double *, int64_t *, uint8_t *);
cb_contacts *cb_contacts_create(const void *);
void cb_contacts_destroy(cb_contacts *);
const char *cb_contacts_error(const cb_contacts *);
int cb_contacts_advance(cb_contacts *, const int32_t *, int64_t, const int64_t *, int32_t, void *);
]])

local LAYER_COUNT = 64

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
local numbers, layerArgument = ffi.new("double[8]"), ffi.new("uint8_t[1]")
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
    self.layers, self.rows = ffi.new("uint8_t[?]", capacity), ffi.new("int32_t[?]", capacity)
    self.distances, self.frameIds = ffi.new("double[?]", capacity), ffi.new("int64_t[?]", capacity)
    self.radii, self.capacity = ffi.new("double[?]", capacity), capacity
  end
end

local function putNumbers(count, values)
  for i = 1, count do
    if type(values[i]) ~= "number" then fail("argument %d is no number. Give %d numbers.", i, count) end
    numbers[i - 1] = values[i]
  end
end

-- Put the first `count` arguments in `numbers`, and return the layer that may follow them.
local function putQuestion(count, ...)
  local values = {...}
  putNumbers(count, values)
  if values[count + 1] == nil then return nil end
  layerArgument[0] = zeroBasedLayer(values[count + 1])
  return layerArgument
end

-- Each hit is a question's number and a row.
local function listObjects(self)
  local found, hits = {}, answer[0]
  for k = 1, tonumber(answerCount[0]) do found[k] = self.objects[hits[2 * k - 1] + 1] end
  return found
end

function Broadphase:setColliding(a, b, colliding)
  a, b = zeroBasedLayer(a), zeroBasedLayer(b)
  local bitA, bitB = bit.lshift(1ULL, a), bit.lshift(1ULL, b)
  if (bit.band(self.masks[a], bitB) ~= 0) == (not colliding) then
    self.masks[a] = bit.bxor(self.masks[a], bitB)
    if a ~= b then self.masks[b] = bit.bxor(self.masks[b], bitA) end
    self.masksChanged = true
  end
end

function Broadphase:setWorld(...)
  local values, count, axes = {...}, 2 * self.dims, 0
  putNumbers(count, values)
  local wrapsAll = select("#", ...) == count
  for axis = 1, self.dims do
    local wraps = wrapsAll or values[count + axis]
    if type(wraps) ~= "boolean" then fail("after the corners, give true or false for each axis, or nothing.") end
    if wraps then axes = axes + 2 ^ (axis - 1) end
  end
  check(self, C.cb_set_world(self.index, numbers, axes))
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
  if self.masksChanged then check(self, C.cb_set_collisions(self.index, self.masks, LAYER_COUNT)) end
  self.masksChanged = false
  local status
  if areCircles then
    status = C.cb_update_circles(self.index, self.boxes, self.radii, count, self.ids, self.layers)
  else
    status = C.cb_update_f64(self.index, self.boxes, count, self.ids, self.layers)
  end
  if status ~= 0 then failUpdate(self, objects) end
  self.objects, self.spareObjects, self.began, self.hasCircles = copy, self.objects, nil, areCircles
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

function Broadphase:query(...)
  local layer = putQuestion(2 * self.dims, ...)
  check(self, C.cb_query(self.index, numbers, 1, layer, answer, answerCount))
  return listObjects(self)
end

function Broadphase:within(...)
  local layer = putQuestion(self.dims + 1, ...)
  check(self, C.cb_within(self.index, numbers, numbers + self.dims, 1, layer, answer, answerCount))
  return listObjects(self)
end

function Broadphase:raycast(...)
  local layer, time = putQuestion(2 * self.dims, ...), numbers + 7
  check(self, C.cb_raycast(self.index, numbers, numbers + self.dims, 1, layer, self.rows, time))
  if self.rows[0] >= 0 then return self.objects[self.rows[0] + 1], time[0] end
end

function Broadphase:nearest(...)
  local layer = putQuestion(self.dims + 1, ...)
  local k, distances = math.min(numbers[self.dims], math.max(#self.objects, 1)), self.distances
  if k % 1 ~= 0 or k < 1 then fail("k is %s. Give a whole number from 1 up.", k) end
  check(self, C.cb_nearest(self.index, numbers, 1, k, layer, self.rows, distances))
  local found, foundDistances = {}, {}
  for i = 1, k do
    if self.rows[i - 1] < 0 then break end
    found[i], foundDistances[i] = self.objects[self.rows[i - 1] + 1], distances[i - 1]
  end
  return found, foundDistances
end

local function listContacts(ids, count, objectOf)
  local found = {}
  for k = 1, tonumber(count) do
    found[k] = {objectOf[tonumber(ids[2 * k - 2])], objectOf[tonumber(ids[2 * k - 1])]}
  end
  return found
end

function Broadphase:contacts()
  if not self.began then
    check(self, C.cb_get_frame(self.index, 0, self.rows, nil, self.frameIds, nil))
    findPairs(self, self.hasCircles)
    if C.cb_contacts_advance(self.tracker, answer[0], answerCount[0], self.frameIds, #self.objects, step) ~= 0 then
      fail("%s", ffi.string(C.cb_contacts_error(self.tracker)))
    end
    local touching, rows = {}, answer[0]
    for k = 0, 2 * tonumber(answerCount[0]) - 1 do
      touching[tonumber(self.frameIds[rows[k]])] = self.objects[rows[k] + 1]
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
    objects = {},
    spareObjects = {},
    touching = {}, -- This maps ids to the objects that touched at the last call of contacts().
    capacity = 0,
  }, Broadphase)
  if self.index == nil or self.tracker == nil then fail("there is not enough memory.") end
  reserve(self, 1)
  return self
end

return {new = new}
