-- What the Lua module promises beyond right answers. It prints each error that it provokes.
local broadphase = require("cbench").new()

local function provoke(method, ...)
  print((select(2, pcall(broadphase[method], broadphase, ...))))
end

local function box(id, row)
  return {x = 0, y = 0, width = 2, height = 2, id = id, row = row}
end

provoke("remove", {})
local objects = {box(-5, 0), box(2 ^ 40, 1), box(7, 2)}
broadphase:update(objects)
provoke("update", {{x = 3, y = 0, w = -1, h = 2}})
provoke("update", {objects[1], objects[1]})
provoke("update", {[objects[1]] = true})
provoke("setColliding", 1, 65, false)
provoke("nearest", 0, 0, 0)
collectgarbage()
local found = 0
for _, b in broadphase:pairs() do found = found + b.row + #broadphase:query(0, 0, 1, 1) end
io.write(found, " ", #broadphase:nearest(9, 9, math.huge), " ", #broadphase:contacts(), " ")
table.remove(objects, 2)
broadphase:update(objects)
collectgarbage()
local sum = 0
for _, contact in ipairs(select(2, broadphase:contacts())) do sum = sum + contact[1].id + contact[2].id end
print(("%.0f"):format(sum))

local gapped = {box(), box(), box(), box(), box(), box(), box()}
gapped[4] = nil
assert(not pcall(broadphase.update, broadphase, gapped))
assert(select(2, pcall(broadphase.update, broadphase, {box(), {x = 1, y = 1}})):find("object 2"))

-- The first two touch across the seam. Of the last two, only the boxes overlap.
do
  local space = require("cbench").new()
  local circles = {{x = 1, y = 5, r = 2}, {x = 98, y = 9, radius = 3}, {x = 50, y = 50, r = 2}, {x = 53, y = 53, r = 2}}
  local function refusal(method, ...) return select(2, pcall(space[method], space, ...)) end
  space:setWorld(0, 0, 100, 100)
  space:updateCircles(circles)
  assert(select(2, space:pairs()()) == circles[2] and #space:contacts() == 1)
  assert(space:raycast(60, 5, 160, 5) == circles[1])
  assert(refusal("raycast", 0, 30, 1e9, 30):find("round"))
  assert(refusal("updateCircles", {circles[1], {x = 1, y = 1}}):find("object 2"))
  assert(refusal("updateCircles", {circles[1], {x = 1, y = 1, r = -1}}):find("object 2"))
  assert(refusal("setWorld", 0, 0, 0, 9):find("world"))
  assert(refusal("setWorld", 0, 0, 9, 9, true):find("each axis"))
  space:setWorld(0, 0, 100, 100, false, true)
  space:updateCircles(circles, function(it) return it.x, it.y, 2.5 end)
  local began, ended = space:contacts()
  assert(began[1][1] == circles[3] and ended[1][1] == circles[1])
  space:update({{x = 48, y = 48, w = 4, h = 4}, {x = 51, y = 51, w = 4, h = 4}})
  assert(space:pairs()() and not space:circlePairs()())
  local spheres = require("cbench").new(3)
  spheres:updateCircles({{x = 0, y = 0, z = 0, r = 1}, {x = 0, y = 0, z = 3, r = 1}, {x = 0, y = 0, z = 5, r = 1}})
  assert(#spheres:contacts() == 1)
end

-- The library outlives its module.
broadphase, package.loaded.cbench = nil, nil
for _ = 1, 3 do collectgarbage() end
