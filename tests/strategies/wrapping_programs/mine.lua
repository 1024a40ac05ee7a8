-- Brute force that declares `wrap`, and tests circles itself. It learns the periods in setWorld().
local protocol = require("cbench_protocol")
local Mine = {}
Mine.__index = Mine

function Mine.new() return setmetatable({held = {}}, Mine) end
function Mine:insert(id, box) self.held[id] = box end
function Mine:remove(id) self.held[id] = nil end

function Mine:setWorld(world)
  assert(next(self.held) == nil)
  self.width = protocol.wraps(1) and world.xmax - world.xmin or 0
  self.height = protocol.wraps(2) and world.ymax - world.ymin or 0
end

local function shortest(way, period)
  return math.abs(period > 0 and way - math.floor(way / period + 0.5) * period or way)
end

local function diameter(a) return math.min(a.xmax - a.xmin, a.ymax - a.ymin) end

-- These are twice the true lengths.
function Mine:across(a, b) return shortest(a.xmin + a.xmax - b.xmin - b.xmax, 2 * self.width) end
function Mine:down(a, b) return shortest(a.ymin + a.ymax - b.ymin - b.ymax, 2 * self.height) end

function Mine:query(a)
  local found = {}
  for id, b in pairs(self.held) do
    local inX = self:across(a, b) <= a.xmax - a.xmin + b.xmax - b.xmin
    if inX and self:down(a, b) <= a.ymax - a.ymin + b.ymax - b.ymin then found[#found + 1] = id end
  end
  return found
end

function Mine:circlePairs()
  local found = {}
  for i, a in pairs(self.held) do
    for j, b in pairs(self.held) do
      local squares = self:across(a, b) ^ 2 + self:down(a, b) ^ 2
      if i < j and squares <= (diameter(a) + diameter(b)) ^ 2 then found[#found + 1] = {i, j} end
    end
  end
  return found
end

protocol.serve(Mine, "dims=2 wrap")
