-- Records the boxes of a running LÖVE game for cbench.
--
--   local recorder = require("recorder").open("recording.csv")  -- in love.load
--   recorder:add({enemies = enemies, bullets = bullets})        -- in love.update, after moving
--   recorder:add(world)                                         -- or this, with love.physics
--   recorder:close()                                            -- in love.quit
--
-- An object is a table with x, y, w and h (or width and height), where x, y is its top left corner.
-- A body of love.physics is one box around its fixtures. Its layer is named after the first
-- fixture's filter.
-- If the world's opposite sides join, name those axes and give the world's box:
-- recorder:wrap("xy", left, top, right, bottom).
local bit = require("bit")
local Recorder = {}
Recorder.__index = Recorder

function Recorder.open(path)
  local file = assert(io.open(path, "w"))
  file:write("frame,id,layer,left,top,right,bottom\n")
  local ids = setmetatable({}, {__mode = "k"})
  return setmetatable({file = file, path = path, frame = 0, ids = ids, count = 0, filters = {}}, Recorder)
end

function Recorder:writeRow(object, layer, left, top, right, bottom)
  if not self.ids[object] then
    self.count = self.count + 1
    self.ids[object] = self.count
  end
  local name = tostring(layer):gsub('"', '""')
  local form = '%d,%d,"%s",%.17g,%.17g,%.17g,%.17g\n'
  self.file:write(form:format(self.frame, self.ids[object], name, left, top, right, bottom))
  self.empty = false
end

function Recorder:writeBody(body)
  local left, top, right, bottom, layer = math.huge, math.huge, -math.huge, -math.huge, nil
  for _, fixture in ipairs(body:isActive() and body:getFixtures() or {}) do
    local shape = fixture:getShape()
    for child = 1, shape:getChildCount() do
      local x0, y0, x1, y1 = shape:computeAABB(body:getX(), body:getY(), body:getAngle(), child)
      left, top = math.min(left, x0), math.min(top, y0)
      right, bottom = math.max(right, x1), math.max(bottom, y1)
    end
    if not layer then
      local categories, mask, group = fixture:getFilterData()
      layer = ("%s-categories%d-mask%d-group%d"):format(body:getType(), categories, mask, group)
      local isDynamic = body:getType() == "dynamic"
      self.filters[layer] = {
        categories = categories, mask = mask, group = group, isDynamic = isDynamic,
      }
    end
  end
  if layer then
    -- LÖVE gives the same Lua value for a body only while a reference to that value is kept.
    self.bodies[body] = true
    self:writeRow(body, layer, left, top, right, bottom)
  end
end

function Recorder:add(scene)
  self.empty, self.previousBodies, self.bodies = true, self.bodies, {}
  if type(scene) == "userdata" then
    for _, body in ipairs(scene:getBodies()) do self:writeBody(body) end
  else
    for layer, objects in pairs(scene) do
      for key, value in pairs(objects) do
        local object = type(value) == "table" and value or key -- The layer may be a list or a set.
        local x, y = object.x + (object.w or object.width), object.y + (object.h or object.height)
        local left, top = math.min(object.x, x), math.min(object.y, y)
        self:writeRow(object, layer, left, top, math.max(object.x, x), math.max(object.y, y))
      end
    end
  end
  if self.empty then self.file:write(self.frame, ",,,,,,\n") end
  self.file:flush()
  self.frame = self.frame + 1
end

function Recorder:wrap(axes, left, top, right, bottom)
  assert(axes == "x" or axes == "y" or axes == "xy", 'cbench: the axes are "x", "y" or "xy".')
  self.wrapOption = (" --wrap %s --world=%.17g,%.17g,%.17g,%.17g"):format(axes, left, top, right, bottom)
end

-- Prints the command to run next, with the layers that Box2D's filters let collide.
function Recorder:close()
  self.file:close()
  local colliding = {}
  for a, one in pairs(self.filters) do
    for b, other in pairs(self.filters) do
      local collides = bit.band(one.categories, other.mask) ~= 0
        and bit.band(other.categories, one.mask) ~= 0
      if one.group ~= 0 and one.group == other.group then collides = one.group > 0 end
      if a <= b and collides and (one.isDynamic or other.isDynamic) then
        colliding[#colliding + 1] = a .. ":" .. b
      end
    end
  end
  local collide = next(self.filters) and " --collide " .. (#colliding > 0 and table.concat(colliding, ",") or "none")
  print(('cbench recommend --scenario "%s"%s%s'):format(self.path, collide or "", self.wrapOption or ""))
end

return Recorder
