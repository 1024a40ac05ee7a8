-- Lets `cbench check` and `cbench run` drive this copy of the library.
local folder = arg[0]:match(".*[/\\]") or ""
package.path = folder .. "?.lua;" .. folder .. "../?.lua;" .. package.path
local cbench = require("cbench")
local protocol = require("cbench_protocol")

local Adapter = {}
Adapter.__index = Adapter

-- The protocol counts layers from 0, and has -1 for any layer.
local function layerOrAny(layer)
  return layer >= 0 and layer + 1 or nil
end

local function corners(dims, box)
  if dims == 2 then return box.xmin, box.ymin, box.xmax, box.ymax, layerOrAny(box.layer) end
  return box.xmin, box.ymin, box.zmin, box.xmax, box.ymax, box.zmax, layerOrAny(box.layer)
end

-- Return a point's coordinates, followed by the other arguments.
local function spread(point, ...)
  if point[3] then return point[1], point[2], point[3], ... end
  return point[1], point[2], ...
end

function Adapter.new()
  return setmetatable({}, Adapter)
end

-- The objects are the rows, since the protocol makes new boxes for each frame.
function Adapter:update(frame)
  self.dims, self.boxes = frame.dims, frame.boxes
  self.broadphase = self.broadphase or cbench.new(frame.dims, function(row)
    return corners(self.dims, self.boxes[row])
  end)
  for a = 1, frame.layerCount do
    for b = 1, a do self.broadphase:setColliding(a, b, protocol.collides(a - 1, b - 1)) end
  end
  local world = {corners(frame.dims, frame.world)}
  for axis = 1, frame.dims do world[2 * frame.dims + axis] = protocol.wraps(axis) end
  self.broadphase:setWorld(unpack(world))
  local rows = {}
  for row = 1, #frame.boxes do rows[row] = row end
  self.broadphase:update(rows)
end

function Adapter:pairs()
  local found = {}
  for a, b in self.broadphase:pairs() do found[#found + 1] = {a, b} end
  return found
end

function Adapter:circlePairs()
  local found = {}
  for a, b in self.broadphase:circlePairs() do found[#found + 1] = {a, b} end
  return found
end

function Adapter:query(box)
  return self.broadphase:query(corners(self.dims, box))
end

function Adapter:within(point, radius, layer)
  return self.broadphase:within(spread(point, radius, layerOrAny(layer)))
end

function Adapter:raycast(from, to, layer)
  return self.broadphase:raycast(spread(from, spread(to, layerOrAny(layer))))
end

function Adapter:nearest(point, k, layer)
  return self.broadphase:nearest(spread(point, k, layerOrAny(layer)))
end

protocol.serve(Adapter, "dims=2,3 layers wrap")
