-- A broadphase for cbench: a spatial hash. Make its methods call your own index instead.
-- cbench_protocol.lua lists the other methods that it may have, and what it may declare.
package.path = (arg[0]:match(".*[/\\]") or "") .. "?.lua;" .. package.path
local protocol = require("cbench_protocol")

local SIDE = 64 -- Cells that lie this far apart share a bucket.
local Mine = {}
Mine.__index = Mine

function Mine.new()
  local self = setmetatable({cell = protocol.setting("cell", 32, 8, 256), buckets = {}}, Mine)
  -- A box is stored in its min corner's cell, and extends at most this many cells beyond it.
  self.reach = 0
  for key = 1, SIDE * SIDE do self.buckets[key] = {} end
  return self
end

function Mine:cellOf(coordinate)
  return math.min(math.max(math.floor(coordinate / self.cell), -1e8), 1e8)
end

function Mine:bucket(x, y)
  return self.buckets[y % SIDE * SIDE + x % SIDE + 1]
end

function Mine:insert(id, box)
  local x, y = self:cellOf(box.xmin), self:cellOf(box.ymin)
  self.reach = math.max(self.reach, self:cellOf(box.xmax) - x, self:cellOf(box.ymax) - y)
  table.insert(self:bucket(x, y), box)
end

function Mine:remove(id, box)
  local boxes = self:bucket(self:cellOf(box.xmin), self:cellOf(box.ymin))
  for index, other in ipairs(boxes) do
    if other.id == id then return table.remove(boxes, index) end
  end
end

function Mine:query(box)
  local left, top = self:cellOf(box.xmin) - self.reach, self:cellOf(box.ymin) - self.reach
  local found = {}
  for y = top, math.min(self:cellOf(box.ymax), top + SIDE - 1) do
    for x = left, math.min(self:cellOf(box.xmax), left + SIDE - 1) do
      for _, other in ipairs(self:bucket(x, y)) do
        if protocol.overlaps(box, other) and protocol.collides(box.layer, other.layer) then
          found[#found + 1] = other.id
        end
      end
    end
  end
  return found
end

protocol.serve(Mine, "dims=2 layers")
